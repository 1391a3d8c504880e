from common import *


def rows(session, turns, folder, **more):
    parent = None
    for turn in range(turns):
        reply = {"id": "msg_" + new_hex(20), "role": "assistant", "model": "m", "content": [{"type": "text", "text": TEXT}],
                 "usage": {"input_tokens": 10, "output_tokens": 1}}
        for message in ({"role": "user", "content": TEXT}, reply):
            own = new_id()
            yield {"parentUuid": parent, "type": message["role"], "message": message, "uuid": own,
                   "timestamp": iso_time(turn), "cwd": folder, "sessionId": session, **more}
            parent = own


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = new_id()
        stem = f"{home}/.claude/projects/-src-p{number % 20}/{session}"
        put_lines(stem + ".jsonl", rows(session, turns, project(number)))
        for _ in range(subagents if number == 0 else 0):
            put_lines(f"{stem}/subagents/agent-a{new_hex(16)}.jsonl", rows(session, 2, project(0), isSidechain=True))

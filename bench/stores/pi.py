from common import *


def entries(session, turns, folder):
    yield {"type": "session", "version": 3, "id": session, "timestamp": iso_time(0), "cwd": folder}
    parent, content = None, [{"type": "text", "text": TEXT}]
    reply = {"role": "assistant", "content": content, "model": "m", "usage": {"input": 10, "output": 1}}
    for turn in range(turns):
        for message in ({"role": "user", "content": content}, reply):
            own = new_hex(12)
            yield {"type": "message", "id": own, "parentId": parent, "timestamp": iso_time(turn + 1), "message": message}
            parent = own


SUBAGENTS = False


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = new_id()
        path = f"{home}/.pi/agent/sessions/--src-p{number % 20}--/2026-09-21T04-29-30-398Z_{session}.jsonl"
        put_lines(path, entries(session, turns, project(number)))

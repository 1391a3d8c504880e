from common import *


def records(session, turns, folder):
    parent, counts = None, {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    for turn in range(turns):
        for kind, role, more in (("user", "user", {}), ("assistant", "model", {"model": "m", "usageMetadata": counts})):
            own = new_id()
            yield {"uuid": own, "parentUuid": parent, "type": kind, "sessionId": session, "timestamp": iso_time(turn),
                   "cwd": folder, "message": {"role": role, "parts": [{"text": TEXT}]}, **more}
            parent = own


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session, folder = new_id(), f"{home}/.qwen/projects/-src-p{number % 20}"
        put_lines(f"{folder}/chats/{session}.jsonl", records(session, turns, project(number)))
        for child in range(subagents if number == 0 else 0):
            put_lines(f"{folder}/subagents/{session}/agent-g-{child}.jsonl", records(session, 2, project(0)))

from common import *


def records(session, turns, folder, caller):
    yield {"type": "session_start", "id": session, "title": "Cart", "owner": "dev", "cwd": folder, **caller}
    for turn in range(turns):
        for role in ("user", "assistant"):
            message = {"role": role, "content": [{"type": "text", "text": TEXT}]}
            yield {"type": "message", "id": new_id(), "timestamp": iso_time(turn), "message": message}


def write_session(home, number, turns, **caller):
    session = new_id()
    path = f"{home}/.factory/sessions/{project(number).replace('/', '-')}/{session}"
    put_lines(path + ".jsonl", records(session, turns, project(number), caller))
    put(path + ".settings.json", compact({"model": "m", "tokenUsage": {"inputTokens": 10 * turns, "outputTokens": turns}}))
    return session


def write(home, sessions, turns, subagents):
    ids = [write_session(home, number, turns) for number in range(sessions)]
    for _ in range(subagents):
        write_session(home, 0, 2, callingSessionId=ids[0])

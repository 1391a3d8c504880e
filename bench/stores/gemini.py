from common import *


def edits(session, turns, kind):
    yield {"sessionId": session, "projectHash": "x", "startTime": iso_time(0), "kind": kind}
    for turn in range(turns):
        reply, at = new_id(), iso_time(turn)
        yield {"id": new_id(), "timestamp": at, "type": "user", "content": [{"text": TEXT}]}
        yield {"id": reply, "timestamp": at, "type": "gemini", "content": TEXT, "model": "m",
               "tokens": {"input": 10, "output": 1, "total": 11}}
        yield {"$set": {"lastUpdated": at}}
        yield {"$patch": {"updates": [{"id": reply, "content": [{"text": TEXT}]}]}}


def write(home, sessions, turns, subagents):
    put(f"{home}/.gemini/projects.json", compact({"projects": {project(n): f"p{n}" for n in range(20)}}))
    for number in range(sessions):
        session, chats = new_id(), f"{home}/.gemini/tmp/p{number % 20}/chats"
        put_lines(f"{chats}/session-2026-09-21T04-34-{session[:8]}.jsonl", edits(session, turns, "main"))
        for child in [new_id() for _ in range(subagents if number == 0 else 0)]:
            put_lines(f"{chats}/{session}/{child}.jsonl", edits(child, 2, "subagent"))

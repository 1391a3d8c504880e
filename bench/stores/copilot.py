from common import *


def events(session, turns, **more):
    for turn in range(turns):
        usage = {"model": "m", "inputTokens": 10, "outputTokens": 1, "apiCallId": new_hex(16),
                 "accounting": {"sourceSessionId": session, "usageId": new_hex(16)}}
        for kind, data in (("user.message", {"content": TEXT}), ("session.usage_record", {"usage": usage}),
                           ("assistant.message", {"messageId": new_id(), "model": "m", "content": TEXT})):
            yield {"type": kind, "data": data, **more, "id": new_id(), "timestamp": iso_time(turn)}


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = new_id()
        start = {"sessionId": session, "context": {"cwd": project(number)}}
        log = [{"type": "session.start", "data": start, "id": new_id(), "timestamp": iso_time(0)}, *events(session, turns)]
        for _ in range(subagents if number == 0 else 0):
            log += events(session, 2, agentId=new_id())
        folder = f"{home}/.copilot/session-state/{session}"
        put_lines(f"{folder}/events.jsonl", log)
        put(f"{folder}/workspace.yaml", f"id: {session}\ncwd: {project(number)}\nname: A title\n")

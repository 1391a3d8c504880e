from common import *

AGENT = "continue"
SUBAGENTS = False


def write(home, sessions, turns, subagents):
    reply = {"role": "assistant", "content": TEXT, "usage": {"prompt_tokens": 10, "completion_tokens": 1, "model": "m"}}
    history = [{"message": message, "contextItems": []} for message in ({"role": "user", "content": TEXT}, reply)] * turns
    entries = [{"sessionId": new_id(), "title": "Untitled Session", "workspaceDirectory": project(number)} for number in range(sessions)]
    for entry in entries:
        totals = {"promptTokens": 10 * turns, "completionTokens": turns}
        put(f"{home}/.continue/sessions/{entry['sessionId']}.json", compact({**entry, "history": history, "usage": totals}))
    put(f"{home}/.continue/sessions/sessions.json", compact([{**entry, "dateCreated": str(START * 1000)} for entry in entries]))

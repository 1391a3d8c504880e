from common import *
from pi import entries

AGENT = "openclaw"


def write(home, sessions, turns, subagents):
    folder, index = f"{home}/.openclaw/agents/main/sessions", {}
    for number in range(sessions + subagents):
        session, is_subagent = new_id(), number >= sessions
        put_lines(f"{folder}/{session}.jsonl", entries(session, 2 if is_subagent else turns, project(number)))
        index[f"agent:main:s{number}"] = {"sessionId": session, **({"spawnedBy": "agent:main:s0"} if is_subagent else {})}
    put(f"{folder}/sessions.json", compact(index))

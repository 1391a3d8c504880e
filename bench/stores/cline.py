from common import *


def transcript(agent, session, turns, prompt):
    messages = []
    for turn in range(turns):
        at = (START + turn) * 1000
        messages.append({"id": new_id(), "role": "user", "content": [{"type": "text", "text": prompt}], "ts": at})
        messages.append({"id": "msg_" + new_hex(8), "role": "assistant", "content": [{"type": "text", "text": TEXT}], "ts": at,
                         "modelInfo": {"id": "m"}, "metrics": {"inputTokens": 10, "outputTokens": 1}})
    return compact({"version": 1, "agent": agent, "sessionId": session, "messages": messages})


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = f"{START * 1000 + number}_{new_hex(5)}"
        folder = f"{home}/.cline/data/sessions/{session}"
        put(f"{folder}/{session}.json", compact({"version": 1, "session_id": session, "cwd": project(number)}))
        put(f"{folder}/{session}.messages.json", transcript("lead", session, turns, f'<user_input mode="act">{TEXT}</user_input>'))
        for _ in range(subagents if number == 0 else 0):
            agent = "agent_" + new_id()
            put(f"{folder}/{agent}.messages.json", transcript("subagent", f"{session}__{agent}", 2, TEXT))

from common import *


def updates(turns, start):
    content = {"type": "text", "text": TEXT}
    for turn in range(turns):
        for update in ({"sessionUpdate": "user_message_chunk", "content": content, "_meta": {"promptIndex": turn}},
                       {"sessionUpdate": "agent_message_chunk", "content": content},
                       {"sessionUpdate": "turn_completed", "prompt_id": new_id(), "usage": {"inputTokens": 10, "outputTokens": 1}}):
            yield {"timestamp": START + start + turn, "method": "session/update", "params": {"update": update}}


def session(home, number, turns, start, **more):
    own = new_id()
    folder = f"{home}/.grok/sessions/%2Fsrc%2Fp{number % 20}/{own}"
    put(f"{folder}/summary.json", compact({"info": {"id": own, "cwd": project(number)}, "created_at": iso_time(start),
                                           "current_model_id": "m", "generated_title": "A title", **more}))
    put_lines(f"{folder}/updates.jsonl", updates(turns, start))
    return own, folder


def write(home, sessions, turns, subagents):
    parent, folder = [session(home, number, turns, 0) for number in range(sessions)][0]
    for _ in range(subagents):
        child, _ = session(home, 0, 2, 10 ** 6, session_kind="subagent", parent_session_id=parent)
        put(f"{folder}/subagents/{child}/meta.json", compact({"child_session_id": child}))

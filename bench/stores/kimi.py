from common import *

CONTENT = [{"type": "text", "text": TEXT}]


def records(turns):
    yield {"type": "metadata", "protocol_version": "1.5", "created_at": START * 1000}
    for turn in range(turns):
        prompt, at, origin = new_hex(20), {"time": (START + turn) * 1000}, {"kind": "user"}
        message = {"role": "user", "content": CONTENT, "id": prompt, "origin": origin}
        reply = {"type": "content.part", "stepUuid": new_id(), "part": CONTENT[0]}
        yield {"type": "turn.prompt", "input": CONTENT, "origin": origin, "promptId": prompt, **at}
        yield {"type": "context.append_message", "message": message, **at}
        yield {"type": "llm.request", "model": "m", **at}
        yield {"type": "usage.record", "usage": {"inputOther": 10, "output": 1}, "usageScope": "turn", **at}
        yield {"type": "context.append_loop_event", "event": reply, **at}
        yield {"type": "agent.message.appended", "message": {"message": {"role": "assistant", "content": CONTENT}}, **at}


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        folder = f"{home}/.kimi-code/sessions/wd_p{number % 20}_0123456789ab/session_{new_id()}"
        put(f"{folder}/state.json", compact({"cwd": project(number)}))
        put_lines(f"{folder}/agents/main/wire.jsonl", records(turns))
        for agent in range(0 if number else subagents):
            put_lines(f"{folder}/agents/agent-{agent}/wire.jsonl", records(2))

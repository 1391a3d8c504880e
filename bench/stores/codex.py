from common import *


def rollout(home, start, turns, folder, **meta):
    thread = new_id()
    line = lambda kind, second, **payload: {"timestamp": iso_time(start + second), "type": kind, "payload": payload}
    lines = [line("session_meta", 0, id=thread, timestamp=iso_time(start), cwd=folder, **meta)]
    for second in range(5, turns + 5):
        for role, kind in (("user", "input_text"), ("assistant", "output_text")):
            lines.append(line("response_item", second, type="message", role=role, content=[{"type": kind, "text": TEXT}]))
        lines.append(line("token_usage_record", second, thread_id=thread, response_id="resp_" + new_hex(16), model="m",
                          usage={"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}))
    name = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", time.gmtime(START + start))
    put_lines(f"{home}/.codex/sessions/{name}-{thread}.jsonl", lines)
    return thread


def write(home, sessions, turns, subagents):
    threads = [rollout(home, number * 3001, turns, project(number)) for number in range(sessions)]
    put_lines(f"{home}/.codex/session_index.jsonl", ({"id": thread, "thread_name": "A title"} for thread in threads))
    for number in range(subagents):
        rollout(home, number + 1, 2, project(0), parent_thread_id=threads[0])

from common import *


def add_turns(messages, turns, **more):
    for _ in range(turns):
        number, common = len(messages), {"content": [{"type": "text", "text": TEXT}], **more}
        messages.append({"role": "user", "messageId": number, "meta": {"sentAt": (START + number) * 1000}, **common})
        messages.append({"role": "assistant", "messageId": number + 1, **common,
                         "usage": {"model": "m", "inputTokens": 10, "outputTokens": 1}})


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        thread, messages = "T-" + new_id(), []
        add_turns(messages, turns)
        for child in range(subagents if number == 0 else 0):
            add_turns(messages, 2, parentToolUseId=f"toolu_{child}")
        document = {"v": 1, "id": thread, "created": START * 1000 + number, "title": "A title", "messages": messages,
                    "env": {"initial": {"trees": [{"uri": "file://" + project(number)}]}}}
        put(f"{home}/.local/share/amp/threads/{thread}.json", compact(document))

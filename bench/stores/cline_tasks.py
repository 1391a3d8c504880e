from common import *

AGENT = "cline"
SUBAGENTS = False


def write_task(folder, turns):
    history, screen = [], []
    for turn in range(turns):
        at = (START + turn) * 1000
        screen.append({"ts": at, "type": "say", "say": "api_req_started", "text": compact({"tokensIn": 10, "tokensOut": 1})})
        history.append({"role": "user", "content": [{"type": "text", "text": f"<user_message>\n{TEXT}\n</user_message>"}], "ts": at})
        answer = f"<attempt_completion>\n<result>{TEXT}</result>\n</attempt_completion>"
        history.append({"role": "assistant", "content": [{"type": "text", "text": answer}], "ts": at + 1})
    put(f"{folder}/api_conversation_history.json", compact(history))
    put(f"{folder}/ui_messages.json", compact(screen))


def write(home, sessions, turns, subagents):
    entries = [{"id": str(START * 1000 + number), "cwdOnTaskInitialization": project(number)} for number in range(sessions)]
    for entry in entries:
        write_task(f"{home}/.cline/data/tasks/{entry['id']}", turns)
    put(f"{home}/.cline/data/state/taskHistory.json", compact(entries))

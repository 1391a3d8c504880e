import sys

from common import *

USER = ("Library/Application Support" if sys.platform == "darwin" else ".config") + "/Code/User"


def edits(session, turns):
    yield {"kind": 0, "v": {"version": 3, "creationDate": START * 1000, "sessionId": session, "requests": []}}
    for turn in range(turns):
        request = {"requestId": new_id(), "timestamp": (START + turn) * 1000, "modelId": "copilot/m", "message": {"text": TEXT},
                   "response": [{"value": TEXT[:20]}], "modelState": {"value": 0}}
        yield {"kind": 2, "k": ["requests"], "v": [request]}
        yield {"kind": 2, "k": ["requests", turn, "response"], "i": 0, "v": [{"value": TEXT}]}
        for key, value in (("promptTokens", 10), ("completionTokens", 1), ("modelState", {"value": 1})):
            yield {"kind": 1, "k": ["requests", turn, key], "v": value}


# Its subagents have one turn and no tokens, which the totals cannot express.
SUBAGENTS = False


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session, window = new_id(), f"{home}/{USER}/workspaceStorage/{number % 20:032x}"
        put(f"{window}/workspace.json", compact({"folder": f"file://{project(number)}"}))
        put_lines(f"{window}/chatSessions/{session}.jsonl", edits(session, turns))

from common import *

ENTRIES_IN_A_CHUNK = 64


def entries(turns):
    for turn in range(turns):
        for role, source in (("user", "turn_start"), ("assistant", "harness")):
            yield {"type": "message", "id": new_id(), "role": role, "source": source, "createdAt": (START + turn) * 1000,
                   "content": [{"type": "text", "text": TEXT}]}


def write_session(home, session, number, turns, parent=None):
    """Half of the history is in chunks, and half in the journal."""
    folder, history, chunks = f"{home}/.vibe/logs/session/unified/{session}", list(entries(turns)), []
    for start in range(0, turns, ENTRIES_IN_A_CHUNK):
        chunks.append(new_hex(64))
        put(f"{folder}/chunks/{chunks[-1]}.json", compact(history[start:min(start + ENTRIES_IN_A_CHUNK, turns)]))
    deltas = ([{"op": "append_entry", "entry": entry}, {"op": "replace_entry", "id": entry["id"], "entry": entry}]
              for entry in history[turns:])
    put_lines(f"{folder}/journal/2.jsonl", ({"type": "projection_delta", "payload": {"delta": delta}} for delta in deltas))
    state = {"parentSessionId": parent, "updatedAt": (START + turns) * 1000,
             "tokenUsage": {"inputTokens": 10 * turns, "outputTokens": turns}}
    documents = {
        "CURRENT": {"generation": "1", "store_format": "mistral.vibe.unified-session-store/v1"},
        "generations/1/manifest.json": {"projection_state": {"chunks": chunks},
                                        "recovery_journal_segment": {"path": "journal/2.jsonl"}},
        "generations/1/projection-state.json": {"snapshot": {"session": state}},
        "generations/1/runtime-state.json": {"session_metadata": {"cwd": project(number)}},
    }
    if not parent:
        documents["meta.json"] = {"session_id": session, "start_time": iso_time(0), "config": {"model_name": "m"},
                                  "environment": {"working_directory": project(number)}}
    for name, document in documents.items():
        put(f"{folder}/{name}", compact(document))
    return session


def write(home, sessions, turns, subagents):
    ids = [write_session(home, new_id(), number, turns) for number in range(sessions)]
    for _ in range(subagents):
        write_session(home, f"child-{new_hex(24)}", 0, 2, ids[0])

from common import *

ACTIVE_TURNS = 50
SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, source, model, cwd, parent_session_id, started_at, input_tokens, output_tokens);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role, content, timestamp, active, compacted);
CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
"""


def add(db, number, turns, parent=None):
    """A long session has compacted rows, so that each is compared with the others. No summary is written, since it
    would be one more message."""
    session = f"20260921_042930_{number:06x}"
    db.execute("INSERT INTO sessions VALUES (?, ?, 'm', ?, ?, ?, ?, ?)",
               (session, "subagent" if parent else "cli", project(number), parent, START, turns * 10, turns))
    for turn in range(turns):
        compacted = turn < turns - ACTIVE_TURNS
        for role in ("user", "assistant"):
            db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                       (session, role, TEXT, START + turn + 0.5, not compacted, compacted))
    return session


def write(home, sessions, turns, subagents):
    db = database(f"{home}/.hermes/state.db", SCHEMA)
    ids = [add(db, number, turns) for number in range(sessions)]
    for number in range(subagents):
        add(db, sessions + number, 2, ids[0])
    db.commit()
    db.close()

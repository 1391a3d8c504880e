from common import *

SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, name, working_dir, created_at, updated_at, parent_session_id,
                       accumulated_input_tokens, accumulated_output_tokens);
CREATE TABLE messages (id INTEGER PRIMARY KEY, message_id, session_id TEXT, role, content_json, created_timestamp);
CREATE TABLE usage_ledger (id INTEGER PRIMARY KEY, session_id TEXT, created_timestamp, model, input_tokens, output_tokens);
CREATE INDEX idx_messages_session ON messages (session_id);
CREATE INDEX idx_messages_message_id ON messages (message_id);
CREATE INDEX idx_usage_ledger_session ON usage_ledger (session_id);
"""


def add(db, number, turns, parent=None):
    session, content = f"20260921_{number}", compact([{"type": "text", "text": TEXT}])
    times = [iso_time(seconds)[:19].replace("T", " ") for seconds in (0, turns)]
    db.execute("INSERT INTO sessions VALUES (?, 'Cart', ?, ?, ?, ?, ?, ?)",
               (session, project(number), *times, parent, turns * 10, turns))
    for turn in range(turns):
        for role in ("user", "assistant"):
            db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)", (new_id(), session, role, content, START + turn))
        db.execute("INSERT INTO usage_ledger VALUES (NULL, ?, ?, 'm', 10, 1)", (session, START + turn))
    return session


def write(home, sessions, turns, subagents):
    db = database(f"{home}/.local/share/goose/sessions/sessions.db", SCHEMA)
    ids = [add(db, number, turns) for number in range(sessions)]
    for number in range(subagents):
        add(db, sessions + number, 2, ids[0])
    db.commit()
    db.close()

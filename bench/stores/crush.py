from common import *

TOKENS = False
SESSIONS_IN_A_PROJECT = 10
SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id, title, cost, created_at, updated_at);
CREATE TABLE messages (id TEXT PRIMARY KEY, session_id TEXT, role, parts, model, created_at);
CREATE INDEX idx_messages_session_id ON messages (session_id);
"""


def add(db, turns, parent=None):
    session = new_id()
    parts = compact([{"type": "text", "data": {"text": TEXT}}, {"type": "finish", "data": {"reason": "stop"}}])
    db.execute("INSERT INTO sessions VALUES (?, ?, 'Cart', 0.5, ?, ?)", (session, parent, START, START + turns))
    for turn in range(turns):
        for role in ("user", "assistant"):
            db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, 'm', ?)", (new_id(), session, role, parts, START + turn))
    return session


def write(home, sessions, turns, subagents):
    projects = []
    for first in range(0, sessions, SESSIONS_IN_A_PROJECT):
        folder = os.path.abspath(f"{home}/src/p{first}")
        projects.append({"path": folder, "data_dir": f"{folder}/.crush"})
        db = database(f"{folder}/.crush/crush.db", SCHEMA)
        ids = [add(db, turns) for _ in range(min(SESSIONS_IN_A_PROJECT, sessions - first))]
        for _ in range(subagents if first == 0 else 0):
            add(db, 2, ids[0])
        db.commit()
        db.close()
    put(f"{home}/.local/share/crush/projects.json", compact({"projects": projects}))

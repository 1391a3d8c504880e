from common import *
from pi import entries

SCHEMA = """
CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id TEXT, label TEXT);
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, created_at INTEGER,
                              transcript_updated_at INTEGER, spawned_by TEXT);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
                                PRIMARY KEY (session_id, seq));
"""


def add_session(db, key, turns, folder, parent=None):
    session, at = new_id(), START * 1000
    db.execute("INSERT INTO session_nodes VALUES (?, ?, NULL)", (key, session))
    db.execute("INSERT INTO session_windows VALUES (?, ?, ?, ?, ?)", (session, key, at, at + turns * 1000, parent))
    rows = ((session, seq, compact(entry), at) for seq, entry in enumerate(entries(session, turns, folder)))
    db.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?, NULL)", rows)


def write(home, sessions, turns, subagents):
    db = database(f"{home}/.openclaw/agents/main/agent/openclaw-agent.sqlite", SCHEMA)
    for number in range(sessions):
        add_session(db, f"agent:main:s{number}", turns, project(number))
    for number in range(subagents):
        add_session(db, f"agent:main:subagent:{number}", 2, project(0), "agent:main:s0")
    db.commit()

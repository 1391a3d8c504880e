from common import *

SCHEMA = """
CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, version TEXT,
                      time_created INTEGER, time_updated INTEGER);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, data TEXT);
CREATE INDEX message_by_session ON message (session_id, time_created, id);
CREATE INDEX part_by_message ON part (message_id, id);
CREATE INDEX part_by_session ON part (session_id);
"""
SPENT = {"tokens": {"input": 10, "output": 1, "reasoning": 0, "cache": {"read": 0, "write": 0}}, "cost": 0.001}


def add_session(db, turns, folder, parent=None):
    session, start = "ses_" + new_hex(26), START * 1000
    db.execute("INSERT INTO session VALUES (?, ?, ?, 'Cart', '7.7.9', ?, ?)", (session, parent, folder, start, start + turns * 2))
    for index in range(turns * 2):
        message, at, parts = "msg_" + new_hex(26), start + index, [{"type": "text", "text": TEXT}]
        data = {"role": "user", "time": {"created": at}}
        if index % 2:
            data = {"role": "assistant", "modelID": "m", "time": {"created": at, "completed": at}, **SPENT}
            parts.append({"type": "step-finish", **SPENT})
        db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (message, session, at, compact(data)))
        for number, part in enumerate(parts):
            db.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (f"prt_{message}{number}", message, session, compact(part)))
    return session


def write(home, sessions, turns, subagents):
    db = database(f"{home}/.local/share/kilo/kilo.db", SCHEMA)
    ids = [add_session(db, turns, project(number)) for number in range(sessions)]
    for _ in range(subagents):
        add_session(db, 2, project(0), ids[0])
    db.commit()

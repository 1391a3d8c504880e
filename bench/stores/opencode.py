from common import *

SCHEMA = """
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, time_created, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, data TEXT);
    CREATE INDEX session_parent ON session (parent_id);
    CREATE INDEX message_session ON message (session_id, time_created, id);
    CREATE INDEX part_message ON part (message_id, id);
    CREATE INDEX part_session ON part (session_id);"""


def write(home, sessions, turns, subagents):
    db, clock = database(f"{home}/.local/share/opencode/opencode.db", SCHEMA), START * 1000
    for number in range(sessions + subagents):
        session, is_child = f"ses_{number:08}", number >= sessions
        db.execute("INSERT INTO session VALUES (?, ?, ?, 'A title', ?, ?)",
                   (session, "ses_00000000" if is_child else None, project(number), START * 1000, START * 1000 + number))
        for data in [{"role": "user"}, {"role": "assistant", "modelID": "m", "tokens": {"input": 10, "output": 1}}] * (2 if is_child else turns):
            clock += 1
            row = compact({**data, "time": {"created": clock, "completed": clock}})
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (f"msg_{clock}", session, clock, row))
            db.execute("INSERT INTO part VALUES (?, ?, ?, ?)",
                       (f"prt_{clock}", f"msg_{clock}", session, compact({"type": "text", "text": TEXT})))
    db.commit()

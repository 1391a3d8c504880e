import hashlib

from common import *

TOKENS = False
SUBAGENTS = False
SCHEMA = "CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);"


def add_blob(db, data):
    digest = hashlib.sha256(data)
    db.execute("INSERT INTO blobs VALUES (?, ?)", (digest.hexdigest(), data))
    return digest


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = new_id()
        folder = f"{home}/.cursor/chats/{hashlib.md5(project(number).encode()).hexdigest()}/{session}"
        db, root = database(f"{folder}/store.db", SCHEMA), []
        for place, (role, text) in enumerate([("user", f"<user_query>\n{TEXT}\n</user_query>"), ("assistant", TEXT)] * turns):
            message = {"role": role, "content": [{"type": "text", "text": text}], "id": str(place)}
            root.append(b"\x0a\x20" + add_blob(db, compact(message).encode()).digest())
        meta = {"agentId": session, "latestRootBlobId": add_blob(db, b"".join(root)).hexdigest(), "name": "A title",
                "createdAt": START * 1000}
        db.execute("INSERT INTO meta VALUES ('0', ?)", (compact(meta).encode().hex(),))
        db.commit()
        put(f"{folder}/meta.json", compact({"cwd": project(number), "title": "A title", "createdAtMs": START * 1000}))

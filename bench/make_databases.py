#!/usr/bin/env python3
"""Write a seeded home with one large opencode database and one large Cursor state.vscdb.

    make_databases.py DIR SESSIONS

Each has SESSIONS sessions of 40 messages, with the tables' real indexes. DIR/totals.json holds the true counts.
"""
import json
import sqlite3
import sys
from pathlib import Path

from make_home import RARE, Writer

MESSAGES = 40
START = 1_788_220_800_000
CURSOR = "Library/Application Support/Cursor" if sys.platform == "darwin" else ".config/Cursor"


def connect(path, schema):
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;" + schema)
    return db


def turns(writer, sessions, totals):
    """Yield messages with the sessions interleaved ten at a time, as parallel work leaves them."""
    clock = START
    for first in range(0, sessions, 10):
        for index in range(MESSAGES):
            for session in range(first, min(first + 10, sessions)):
                clock += 1000
                counts = [writer.rng.randrange(1, 5000), writer.rng.randrange(1, 900)] if index % 4 else None
                totals["messages"] += 1
                for bucket, count in zip(("input", "output"), counts or ()):
                    totals[bucket] += count
                yield session, clock, counts, writer.prose(200) if counts else writer.prompt(totals)


def opencode(writer, home, sessions, totals):
    db = connect(home / ".local/share/opencode/opencode.db", """
        CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, time_created, time_updated);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, data TEXT);
        CREATE INDEX session_parent ON session (parent_id);
        CREATE INDEX message_session ON message (session_id, time_created, id);
        CREATE INDEX part_message ON part (message_id, id);
        CREATE INDEX part_session ON part (session_id);""")
    db.executemany("INSERT INTO session VALUES (?, NULL, ?, ?, ?, ?)",
                   [(f"ses_{n:08}", f"/work/project-{n % 40}", writer.prose(20), START, START + n) for n in range(sessions)])
    for session, clock, counts, text in turns(writer, sessions, totals):
        data, parts = {"role": "user", "time": {"created": clock}}, [{"type": "text", "text": text}]
        if counts:
            data.update(role="assistant", modelID="coder", tokens={"input": counts[0], "output": counts[1]})
            parts.append({"type": "tool", "tool": "read", "callID": writer.token(20), "state": {
                "status": "completed", "input": {"filePath": "app/cart.rb"}, "output": writer.code(900)}})
        db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (f"msg_{clock}", f"ses_{session:08}", clock, json.dumps(data)))
        db.executemany("INSERT INTO part VALUES (?, ?, ?, ?, ?)", [
            (f"prt_{clock}_{n}", f"msg_{clock}", f"ses_{session:08}", clock, json.dumps(part)) for n, part in enumerate(parts)])
    return db


def cursor_ide(writer, home, sessions, totals):
    db = connect(home / CURSOR / "User/globalStorage/state.vscdb", """
        CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
        CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);""")
    ids, headers = [writer.uid() for _ in range(sessions)], [[] for _ in range(sessions)]
    put = lambda key, value: db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))
    for session, _, counts, text in turns(writer, sessions, totals):
        bubble = {"bubbleId": writer.uid(), "type": 2 if counts else 1}
        headers[session].append(dict(bubble))
        if counts:
            bubble.update(tokenCount={"inputTokens": counts[0], "outputTokens": counts[1]}, toolFormerData={
                "name": "read_file", "toolCallId": writer.token(20), "status": "completed",
                "rawArgs": '{"path":"app/cart.rb"}', "result": json.dumps({"contents": writer.code(900)})})
        put(f"bubbleId:{ids[session]}:{bubble['bubbleId']}", {**bubble, "text": text, "createdAt": writer.stamp()})
    for n, composer in enumerate(ids):
        put(f"composerData:{composer}", {"composerId": composer, "createdAt": START + n, "name": writer.prose(20),
                                         "workspaceIdentifier": {"uri": {"fsPath": f"/work/project-{n % 40}"}},
                                         "fullConversationHeadersOnly": headers[n]})
    return db


def main():
    home, sessions, writer, report = Path(sys.argv[1]), int(sys.argv[2]), Writer(1), {"rare_word": RARE}
    for agent in (opencode, cursor_ide):
        totals = dict.fromkeys(("messages", "input", "output", "rare_word_messages"), 0)
        db = agent(writer, home, sessions, totals)
        db.commit()
        db.close()
        report[agent.__name__] = {**totals, "sessions": sessions}
    (home / "totals.json").write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()

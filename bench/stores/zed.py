import struct, sys

from common import *

DATA = "Library/Application Support/Zed" if sys.platform == "darwin" else ".local/share/zed"
SCHEMA = """CREATE TABLE threads (id TEXT PRIMARY KEY, summary TEXT NOT NULL, updated_at TEXT NOT NULL, data_type TEXT NOT NULL,
data BLOB NOT NULL, parent_id TEXT, folder_paths TEXT, folder_paths_order TEXT, created_at TEXT)"""
BLOCK = 128 * 1024


def frame(data):
    """A zstd frame whose blocks are stored as they are, since Python has no compressor for it."""
    blocks = [data[start:start + BLOCK] for start in range(0, len(data), BLOCK)]
    heads = [struct.pack("<I", len(block) << 3 | (number == len(blocks)))[:3] for number, block in enumerate(blocks, 1)]
    return struct.pack("<IBB", 0xFD2FB528, 0, 0x58) + b"".join(head + block for head, block in zip(heads, blocks))


def add(connection, turns, folder, parent=None):
    own, content, messages = new_id(), [{"Text": TEXT}], []
    for _ in range(turns):
        messages += [{"User": {"id": new_id(), "content": content}}, {"Agent": {"content": content, "tool_results": {}}}]
    thread = {"title": "Cart", "messages": messages, "model": {"provider": "p", "model": "m"}, "version": "0.3.0",
              "cumulative_token_usage": {"input_tokens": 10 * turns, "output_tokens": turns}}
    row = (own, "Cart", iso_time(turns), "zstd", frame(compact(thread).encode()), parent, folder, "0", iso_time(0))
    connection.execute("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    return own


def write(home, sessions, turns, subagents):
    connection = database(f"{home}/{DATA}/threads/threads.db", SCHEMA)
    ids = [add(connection, turns, project(number)) for number in range(sessions)]
    for _ in range(subagents):
        add(connection, 2, project(0), ids[0])
    connection.commit()

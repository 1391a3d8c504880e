from common import *

SCHEMA = """
    CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"""


def write(home, sessions, turns, subagents):
    db = database(f"{home}/.config/Cursor/User/globalStorage/state.vscdb", SCHEMA)
    store = lambda key, value: db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, compact(value)))
    ids = [new_id() for _ in range(sessions + subagents)]
    for number, composer in enumerate(ids):
        is_child = number >= sessions
        headers = [{"bubbleId": new_id(), "type": kind} for kind in [1, 2] * (2 if is_child else turns)]
        for second, header in enumerate(headers):
            counts = {"tokenCount": {"inputTokens": 10, "outputTokens": 1}} if header["type"] == 2 else {}
            store(f"bubbleId:{composer}:{header['bubbleId']}", {**header, "text": TEXT, "createdAt": iso_time(second), **counts})
        family = {"subagentComposerIds": ids[sessions:] if number == 0 else []}
        store(f"composerData:{composer}", {
            "composerId": composer, "createdAt": START * 1000 + number, "name": "A title", "fullConversationHeadersOnly": headers,
            "workspaceIdentifier": {"uri": {"fsPath": project(number)}},
            **({"subagentInfo": {"parentComposerId": ids[0]}} if is_child else family)})
    db.commit()

//! Each agent's records. The first byte is a letter that picks a store; the rest is its log, or its rows one to a line.

#![no_main]

use std::fs;

use agent_sessions_fuzz::{in_home, read_everything};
use rusqlite::Connection;

/// An agent, its file, and the SQL that makes a database's tables from `line(n, data)`.
const STORES: [(&str, &str, Option<&str>); 14] = [
    ("claude", ".claude/projects/p/s.jsonl", None),
    (
        "codex",
        ".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-00000001-0000-4000-8000-000000000000.jsonl",
        None,
    ),
    ("pi", ".pi/agent/sessions/--p--/s.jsonl", None),
    ("qwen", ".qwen/projects/p/chats/s.jsonl", None),
    ("copilot", ".copilot/session-state/s/events.jsonl", None),
    ("gemini", ".gemini/tmp/p/chats/session-2026-03-02T09-00-00000001.jsonl", None),
    ("gemini", ".gemini/tmp/p/chats/session-2026-03-02T09-00-00000001.json", None),
    ("amp", ".local/share/amp/threads/T-1.json", None),
    ("grok", ".grok/sessions/p/s/updates.jsonl", None),
    ("grok", ".grok/sessions/p/s/chat_history.jsonl", None),
    ("cursor", ".cursor/projects/p/agent-transcripts/s/s.jsonl", None),
    ("opencode", ".local/share/opencode/opencode.db", Some(OPENCODE_1)),
    ("opencode", ".local/share/opencode/opencode.db", Some(OPENCODE_2)),
    ("cursor_ide", ".config/Cursor/User/globalStorage/state.vscdb", Some(CURSOR_IDE)),
];

const OPENCODE_1: &str = "
    CREATE TABLE session AS SELECT 's' id, '/p' directory, 1 time_created, 1 time_updated;
    CREATE TABLE message AS SELECT 'm' || n id, 's' session_id, n time_created, data FROM line WHERE n % 4 = 0;
    CREATE TABLE part AS SELECT 'p' || n id, 'm' || (n - n % 4) message_id, data FROM line WHERE n % 4 > 0";
const OPENCODE_2: &str = "
    CREATE TABLE session_v2 AS SELECT 's' id, '/p' directory, 1 time_created, 1 time_updated;
    CREATE TABLE session_message AS SELECT 'm' || n id, 's' session_id, n seq,
        substr(data, 1, instr(data, '|') - 1) type, substr(data, instr(data, '|') + 1) data FROM line";
const CURSOR_IDE: &str = "
    CREATE TABLE cursorDiskKV AS SELECT 'composerData:s' key, data value FROM line WHERE n = 0
    UNION ALL SELECT 'bubbleId:s:' || n, data FROM line WHERE n > 0";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((letter, log)) = input.split_first() else { return };
    let (agent, file, tables) = STORES[usize::from(letter.wrapping_sub(b'a')) % STORES.len()];
    let path = in_home(file);
    if agent == "grok" {
        fs::write(path.with_file_name("summary.json"), "{}").expect("a writable home");
    }
    match tables {
        None => fs::write(&path, log).expect("a writable home"),
        Some(tables) => {
            let db = Connection::open(&path).expect("a writable home");
            db.execute_batch("PRAGMA synchronous = OFF; BEGIN; CREATE TABLE line (n, data)").expect("a table");
            for row in (0..).zip(log.split(|byte| *byte == b'\n')) {
                db.execute("INSERT INTO line VALUES (?, CAST(? AS TEXT))", row).expect("a row");
            }
            db.execute_batch(&format!("{tables}; COMMIT")).expect("the tables");
        }
    }
    read_everything(agent);
    fs::remove_file(path).expect("a writable home");
});

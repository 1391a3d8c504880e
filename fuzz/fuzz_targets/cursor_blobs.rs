//! Cursor's protobuf. Blobs are separated by `0xff 0xff` and have their index as a one-byte id; the first is the root.

#![no_main]

use std::fs;

use agent_sessions_core::source::protobuf;
use agent_sessions_fuzz::{in_home, read_everything};
use rusqlite::Connection;

fn blobs(mut rest: &[u8]) -> Vec<&[u8]> {
    let mut all = Vec::new();
    while let Some(end) = rest.windows(2).position(|pair| pair == [0xff, 0xff]) {
        all.push(&rest[..end]);
        rest = &rest[end + 2..];
    }
    all.push(rest);
    all
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(protobuf::fields(input, 1).map(|field| field.len() + 2).sum::<usize>() <= input.len());
    let path = in_home(".cursor/chats/p/s/store.db");
    let db = Connection::open(&path).expect("a writable home");
    db.execute_batch(
        r#"PRAGMA synchronous = OFF; BEGIN; CREATE TABLE blobs (id, data);
           CREATE TABLE meta AS SELECT '0' key, hex('{"latestRootBlobId":"00"}') value"#,
    )
    .expect("the tables");
    for (id, blob) in (0..=u8::MAX).zip(blobs(input)) {
        db.execute("INSERT INTO blobs VALUES (?, ?)", (hex::encode([id]), blob)).expect("a row");
    }
    db.execute_batch("COMMIT").expect("a commit");
    drop(db);
    assert_eq!(read_everything("cursor", &in_home("")), 1);
    fs::remove_file(path).expect("a writable home");
});

//! Cutting and repairing: the size of a piece changes nothing, and a line is never passed over in silence.

#![no_main]

use std::io::Cursor;

use agent_sessions_core::json::Parser;
use agent_sessions_core::source::line_filter::LineFilter;
use agent_sessions_core::source::lines::{Lines, Piece};
use agent_sessions_core::source::records::{self, Damage};
use agent_sessions_core::source::{document, file};

fn read(bytes: &[u8], piece_bytes: usize) -> Vec<(u64, Result<String, Damage>)> {
    let mut lines = Lines::new(Box::new(Cursor::new(bytes.to_vec())));
    let (mut piece, mut parser, mut first, mut all) = (Piece::default(), Parser::default(), 0, Vec::new());
    while lines.fill(&mut piece, piece_bytes).unwrap_or(false) {
        first += records::read_piece(&piece, &LineFilter::ALL, &mut parser, |position, found| {
            all.push((first + position.line(), found.map(|record| record.source().to_owned())));
        });
    }
    all
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let found = read(bytes, 1 << 12);
    let loaded = document::from_bytes(bytes.to_vec());
    assert!(loaded.damage.is_some() || loaded.document.root().is_object());
    if file::is_wrapped(bytes) {
        return;
    }
    assert_eq!(found, read(bytes, 1 + bytes.len() % 61));
    for (number, line) in (0..).zip(bytes.split(|byte| *byte == b'\n')) {
        let is_blank = String::from_utf8_lossy(line).chars().all(|c| c.is_ascii_whitespace() || c == '\u{feff}');
        assert_eq!(found.iter().any(|(at, _)| *at == number), !is_blank, "line {number}");
    }
});

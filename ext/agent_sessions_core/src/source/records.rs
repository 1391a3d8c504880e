//! From lines to records. The clean parse comes first; repairs run only when it fails.

use std::borrow::Cow;

use memchr::memmem;

use super::line_filter::LineFilter;
use super::lines::Piece;
use crate::json::{Fault, Json, Parser};
use crate::limits::{MAX_NESTING, MAX_PARTS, MAX_RECORD_BYTES, MAX_RECORDS, MAX_VALUES};
use crate::model::{Warning, WarningKind};

/// How many nested objects are tried as the start of a record that was glued to a cut one.
const MAX_GLUE_ATTEMPTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    Invalid,
    /// Invalid, on a last line that has no line end yet.
    Unfinished,
    PartlyInvalid,
    NotAnObject,
    TooLarge,
    TooDeep,
    TooManyValues,
    TooManyRecords,
    TooManyParts,
    ImpossibleUsage,
    Nuls,
    BadUtf8,
}

impl Damage {
    /// `place` is where the damage is, such as `line 7`.
    pub fn warning(self, place: &str) -> Warning {
        let text = match self {
            Self::Invalid | Self::Unfinished => format!("{place} is not valid JSON; skipped"),
            Self::PartlyInvalid => format!("{place} is partly not valid JSON; only its whole records were read"),
            Self::NotAnObject => format!("{place} is not a JSON object; skipped"),
            Self::TooLarge => {
                format!("record at {place} is too large to read (over {MAX_RECORD_BYTES} bytes); skipped")
            }
            Self::TooDeep => format!("{place} is nested too deeply (over {MAX_NESTING} levels); skipped"),
            Self::TooManyValues => {
                format!(
                    "{place} has too many JSON values (over {MAX_VALUES}); only whole records before that were read"
                )
            }
            Self::TooManyRecords => format!("{place} has too many records (over {MAX_RECORDS}); the rest were skipped"),
            Self::TooManyParts => format!("{place} has too many parts (over {MAX_PARTS}); the rest were skipped"),
            Self::ImpossibleUsage => {
                format!("{place} has a token count or a cost that is negative or out of range; it was left out")
            }
            Self::Nuls => format!("{place} has NUL bytes beside its JSON; they were ignored"),
            Self::BadUtf8 => format!("{place} has invalid UTF-8; replaced with U+FFFD"),
        };
        Warning::new(if self == Self::Unfinished { WarningKind::Unfinished } else { WarningKind::Damaged }, text)
    }
}

pub type Found<'a> = Result<Json<'a>, Damage>;

/// Where a record is: its line, then its place on that line. Lines alone cannot order records that share one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordPosition(u64);

impl RecordPosition {
    /// Room for as many records as the longest line can hold.
    const BITS_ON_A_LINE: u32 = MAX_RECORD_BYTES.ilog2() + 1;

    pub fn line(self) -> u64 {
        self.0 >> Self::BITS_ON_A_LINE
    }

    pub fn lines_on(self, lines: u64) -> Self {
        Self(self.0 + (lines << Self::BITS_ON_A_LINE))
    }

    /// After this record, and not after the next.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// Reads a piece. `found` gets each record or damage with its position, from line 0. Returns the number of lines.
pub fn read_piece(
    piece: &Piece,
    filter: &LineFilter,
    parser: &mut Parser,
    mut found: impl FnMut(RecordPosition, Found),
) -> u64 {
    if piece.oversized {
        found(RecordPosition::default(), Err(Damage::TooLarge));
        return 1;
    }
    let mut count = 0;
    for (line, is_wanted) in filter.lines(piece.bytes()) {
        if is_wanted {
            read_line_at(RecordPosition::default().lines_on(count), line, parser, &mut found);
        }
        count += 1;
    }
    count
}

/// [`read_piece`] that passes over no line, and tells `found` whether the filter would have let it through.
pub fn read_every_line(
    piece: &Piece,
    filter: &LineFilter,
    parser: &mut Parser,
    mut found: impl FnMut(RecordPosition, Found, bool),
) -> u64 {
    if piece.oversized {
        return read_piece(piece, filter, parser, |position, damage| found(position, damage, true));
    }
    filter.lines(piece.bytes()).fold(0, |count, (line, is_wanted)| {
        let position = RecordPosition::default().lines_on(count);
        read_line_at(position, line, parser, &mut |position, record| found(position, record, is_wanted));
        count + 1
    })
}

/// [`read_line`] for the line that begins at `position`.
#[inline]
pub(super) fn read_line_at(
    mut position: RecordPosition,
    line: &[u8],
    parser: &mut Parser,
    found: &mut impl FnMut(RecordPosition, Found),
) {
    read_line(line, parser, &mut |item| {
        found(position, item);
        position = position.next();
    });
}

/// Reads one line, with or without its line end.
#[inline]
pub fn read_line(line: &[u8], parser: &mut Parser, found: &mut impl FnMut(Found)) {
    let clean = simdutf8::basic::from_utf8(line.strip_suffix(b"\n").unwrap_or(line)).ok();
    match clean.and_then(|text| parser.parse(text).ok()) {
        Some(record) if record.is_object() => found(Ok(record)),
        Some(_) => found(Err(Damage::NotAnObject)),
        None => repair(line, parser, found),
    }
}

#[cold]
fn repair(line: &[u8], parser: &mut Parser, found: &mut dyn FnMut(Found)) {
    let terminated = line.ends_with(b"\n");
    let text = String::from_utf8_lossy(line.trim_ascii_end());
    let (records, fault) = split(&text, terminated, parser);
    let damage = match fault {
        Some(Damage::Invalid) if !records.is_empty() => Some(Damage::PartlyInvalid),
        Some(limit) if limit != Damage::Invalid => Some(limit),
        None if !records.is_empty() => text.contains('\0').then_some(Damage::Nuls),
        None if !text.contains('\0') => None,
        _ => Some(if terminated { Damage::Invalid } else { Damage::Unfinished }),
    };
    let bad_bytes = (matches!(text, Cow::Owned(_)) && !records.is_empty()).then_some(Damage::BadUtf8);
    damage.into_iter().chain(bad_bytes).for_each(|damage| found(Err(damage)));
    for record in records {
        found(parser.parse(record).map_err(|_| Damage::Invalid));
    }
}

fn is_padding(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\0' | '\u{feff}')
}

/// The whole records on a line, and what is wrong with the rest of it.
fn split<'a>(line: &'a str, terminated: bool, parser: &mut Parser) -> (Vec<&'a str>, Option<Damage>) {
    let (mut records, mut fault) = (Vec::new(), None);
    let mut rest = line.trim_start_matches(is_padding);
    while !rest.is_empty() {
        let next = match whole_record(rest, parser) {
            Ok(_) if records.len() == MAX_RECORDS => return (records, Some(Damage::TooManyRecords)),
            Ok(end) => {
                records.push(&rest[..end]);
                Some(end)
            }
            Err(Fault::InvalidAt(at)) => {
                fault = Some(Damage::Invalid);
                let near = if at < rest.len() { record_near(rest, at, parser) } else { None };
                near.or_else(|| terminated.then(|| last_record(rest, parser)).flatten())
            }
            Err(Fault::TooDeep) => return (records, Some(Damage::TooDeep)),
            Err(Fault::TooManyValues) => return (records, Some(Damage::TooManyValues)),
        };
        rest = next.map_or("", |next| rest[next..].trim_start_matches(is_padding));
    }
    (records, fault)
}

/// The length of the object that `text` begins with, unless what follows shows it to be inside something else.
fn whole_record(text: &str, parser: &mut Parser) -> Result<usize, Fault> {
    match parser.parse_first(text)? {
        (record, end) if record.is_object() && !text[end..].starts_with([',', ']', '}', '"', ':']) => Ok(end),
        _ => Err(Fault::InvalidAt(0)),
    }
}

/// Where a record was cut and the next one written straight after it, the fault is within a few bytes of the seam.
fn record_near(text: &str, fault: usize, parser: &mut Parser) -> Option<usize> {
    let bytes = text.as_bytes();
    let first_nul = bytes.iter().skip(fault).take(6).position(|byte| *byte == 0).map(|offset| fault + offset);
    let seam = first_nul.map_or(fault, |nul| nul + bytes[nul..].iter().take_while(|byte| **byte == 0).count());
    let opens_record = |at: &usize| bytes.get(*at..at + 2) == Some(b"{\"");
    // After a bracket or a colon, an object belongs to the value around it.
    let stands_alone =
        |at: &usize| fault > 0 || first_nul.is_some() || !bytes[..*at].iter().any(|byte| b"[:".contains(byte));
    (seam.saturating_sub(2).max(1)..seam + 6)
        .filter(opens_record)
        .filter(stands_alone)
        .find(|at| whole_record(&text[*at..], parser).is_ok())
}

/// A record that ends the line, after several cut ones or after one that was cut just where a value was due.
/// Records of one log open with the same keys.
fn last_record(text: &str, parser: &mut Parser) -> Option<usize> {
    let first_key = &text[..=text.find(':')?];
    let candidates = memmem::find_iter(text.as_bytes(), first_key.as_bytes()).skip(1).take(MAX_GLUE_ATTEMPTS);
    candidates.into_iter().find(|at| {
        parser.parse(&text[*at..]).is_ok_and(|record| {
            let second_key = record.members().nth(1).map(|(key, _)| key.source());
            let cut = &text[..*at];
            second_key.is_some_and(|key| {
                cut.len() == first_key.len()
                    || cut.split(',').nth(1).is_some_and(|next| next.trim_start().starts_with(key))
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &[u8]) -> Vec<Result<String, Damage>> {
        let mut all = Vec::new();
        read_line(line, &mut Parser::default(), &mut |found| all.push(found.map(|record| record.source().to_owned())));
        all
    }

    const RECORD: &str = r#"{"type":"m","id":"é\n","body":{"list":[{"type":"t","text":"x"},true,12]}}"#;

    #[test]
    fn ordinary_variants_are_silent() {
        assert_eq!(read(format!("\u{feff}{RECORD}\r\n").as_bytes()), [Ok(RECORD.into())]);
        assert_eq!(read(format!("{RECORD}{RECORD}\n").as_bytes()), [Ok(RECORD.into()), Ok(RECORD.into())]);
        assert_eq!(read(b" \t\r\n"), []);
    }

    #[test]
    fn repairs_are_reported() {
        assert_eq!(read(format!("\0\0{RECORD}\n").as_bytes()), [Err(Damage::Nuls), Ok(RECORD.into())]);
        assert_eq!(read(b"{\"a\":\"\xff\"}\n"), [Err(Damage::BadUtf8), Ok("{\"a\":\"\u{fffd}\"}".into())]);
        assert_eq!(read(b"\0\0\n"), [Err(Damage::Invalid)]);
    }

    #[test]
    fn a_record_glued_to_one_cut_at_any_byte_is_recovered() {
        for padding in ["", "\0\0\0\0\0\0\0\0\0"] {
            for cut in 1..RECORD.len() {
                let line = [&RECORD.as_bytes()[..cut], padding.as_bytes(), RECORD.as_bytes(), b"\n"].concat();
                let found = read(&line);
                assert_eq!(found.first(), Some(&Err(Damage::PartlyInvalid)), "cut at {cut}");
                assert_eq!(found.into_iter().flatten().collect::<Vec<_>>(), [RECORD], "cut at {cut}");
            }
        }
    }

    #[test]
    fn a_record_after_two_cut_ones_is_recovered() {
        let cut = r#"{"type":"m","id":"a"#;
        assert_eq!(read(format!("{cut}{cut}{RECORD}\n").as_bytes()), [Err(Damage::PartlyInvalid), Ok(RECORD.into())]);
    }

    #[test]
    fn the_inside_of_a_cut_record_is_never_taken_for_a_record() {
        for cut in 1..RECORD.len() {
            assert_eq!(read(&RECORD.as_bytes()[..cut]), [Err(Damage::Unfinished)], "cut at {cut}");
            assert_eq!(read(&[&RECORD.as_bytes()[..cut], b"\n"].concat()), [Err(Damage::Invalid)], "cut at {cut}");
        }
    }
}

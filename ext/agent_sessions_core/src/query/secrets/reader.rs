//! Scans a file a piece at a time, or the rows of a table.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use memchr::{memchr, memchr_iter, memrchr};

use super::dating;
use super::sightings::{Position, SessionIds, Sighting, Sightings};
use crate::agents::{Author, Content, Declaration, Rows};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Timestamp, Warning, WarningKind, io_cause};
use crate::query::Period;
use crate::redact::detect::{self, Decoded};
use crate::runtime::lock;
use crate::source::lines::{Lines, Piece};
use crate::source::{cell, sqlite};
use crate::{Cancelled, Context, Error};

/// Small enough to still be in the processor's cache when it has been decoded.
const PIECE_BYTES: usize = 128 * 1024;
const BYTES_PER_THREAD: u64 = 1024 * 1024;
/// How far up from a file the name of a folder still says what it holds.
const TELLING_LEVELS: usize = 3;

pub struct Reader<'a> {
    agent: &'a Declaration,
    sessions: &'a SessionIds,
    period: &'a Period,
    decoded: Decoded,
}

/// An open file, which the threads take turns to cut pieces from.
struct Feed {
    lines: Lines,
    piece_bytes: usize,
    /// The number of the first line of each piece so far, and of the next.
    first_lines: Vec<u64>,
    warnings: Vec<Warning>,
    failure: Option<io::Error>,
}

impl<'a> Reader<'a> {
    pub fn new(agent: &'a Declaration, sessions: &'a SessionIds, period: &'a Period) -> Self {
        Self { agent, sessions, period, decoded: Decoded::default() }
    }

    pub fn read(&mut self, cx: &Context, content: &Content) -> Result<Sightings, Cancelled> {
        let (path, result) = match content {
            Content::File(path) if self.agent.private_values.is_some_and(|private| (private.are_in)(path)) => {
                let mut sightings = Sightings { first_lines: vec![1], ..Sightings::default() };
                let bytes = self.agent.private_values.and_then(|private| private.blanked(cx, path));
                self.scan(&bytes.unwrap_or_default(), &[], |line| Position::Line(0, line), &mut sightings);
                (path, Ok(sightings))
            }
            Content::File(path) => (path, self.read_file(cx, path)),
            Content::Rows(rows) => (&rows.database, self.read_rows(cx, rows)),
        };
        Ok(Sightings { path: path.clone(), ..cx.or_report(result)?.unwrap_or_default() })
    }

    fn read_file(&self, cx: &Context, path: &Path) -> Result<Sightings, Error> {
        let lines = Lines::open(path)
            .map_err(|error| Error::UnreadableStore { path: path.to_owned(), cause: io_cause(&error) })?;
        let threads = (lines.size() / BYTES_PER_THREAD) as usize;
        let piece_bytes = cx.piece_bytes.unwrap_or(PIECE_BYTES);
        let feed = Mutex::new(Feed { lines, piece_bytes, first_lines: vec![1], warnings: Vec::new(), failure: None });
        let names: Vec<&[u8]> = path.iter().rev().take(TELLING_LEVELS).map(|name| name.as_encoded_bytes()).collect();
        let shares = cx.spread(threads, |cx| {
            let (mut reader, mut sightings) =
                (Reader::new(self.agent, self.sessions, self.period), Sightings::default());
            let (mut piece, mut joined) = (Piece::default(), Vec::new());
            while let Some(order) = { lock(&feed).cut(&mut piece, &mut joined, path) } {
                cx.check()?;
                let bytes = if joined.is_empty() { piece.bytes() } else { &joined };
                reader.scan(bytes, &names, |line| Position::Line(order, line), &mut sightings);
            }
            Ok::<_, Cancelled>(sightings)
        });

        let mut feed = lock(&feed);
        let mut all = Sightings { first_lines: std::mem::take(&mut feed.first_lines), ..Sightings::default() };
        let failure = feed.failure.as_ref().map(|error| Warning::of_io(path, error));
        feed.warnings.drain(..).chain(failure).for_each(|warning| cx.report(warning));
        for share in shares {
            let share = share?;
            all.asks_for_secret |= share.asks_for_secret;
            share.seen.into_iter().for_each(|(key, sighting)| all.add(key, sighting));
        }
        all.seen.sort_by(|key, one, other_key, other| (&one.first, key).cmp(&(&other.first, other_key)));
        Ok(all)
    }

    fn read_rows(&mut self, cx: &Context, rows: &Rows) -> Result<Sightings, Error> {
        let Rows { database, table, condition, params, .. } = rows;
        let (sightings, cut) = sqlite::query(cx, database, |db| {
            let (mut sightings, mut cut) = (Sightings::default(), Vec::new());
            if sqlite::has_table(db, table)? {
                let sql = &format!("SELECT {} FROM {table} WHERE {condition}", rows.scanned_columns(db)?);
                let columns = db.prepare_cached(sql)?.column_count();
                sqlite::rows(db, sql, rusqlite::params_from_iter(params), |cells| {
                    let name = cells.id(0).unwrap_or_default();
                    for bytes in (1..columns).filter_map(|column| cells.bytes(column)) {
                        let (bytes, damage) = cell::unpacked(bytes);
                        cut.extend(damage.map(|_| name.clone()));
                        self.scan(
                            &bytes,
                            &[name.as_bytes()],
                            |_| Position::Row(format!("{table} {name}")),
                            &mut sightings,
                        );
                    }
                })?;
            }
            Ok((sightings, cut))
        })?;
        for name in cut {
            let text =
                format!("{table} {name} is damaged or too large, and was scanned only as far as it decompresses");
            cx.report(Warning::new(WarningKind::Damaged, text));
        }
        Ok(sightings)
    }

    /// `names` are those of the file and its folders, or of the row.
    fn scan(&mut self, bytes: &[u8], names: &[&[u8]], position: impl Fn(u64) -> Position, sightings: &mut Sightings) {
        self.decoded.read(bytes);
        let mut record = Record { range: 0..0, line: 0, session: None, at: None, guess: Author::Other };
        let scan = detect::scan(&self.decoded);
        sightings.asks_for_secret |= scan.asks_for_secret();
        for finding in scan.findings {
            if is_private_member(self.agent, self.decoded.slice(0..finding.range.start)) {
                continue;
            }
            let at = self.decoded.source_range(finding.range.clone()).start;
            if at >= record.range.end {
                record = self.record_at(bytes, at, &record, names);
            }
            if !self.period.covers(record.at) {
                continue;
            }
            let author = names.iter().find_map(|name| self.agent.author_clues.of_place(name));
            let sighting = Sighting {
                kind: finding.kind,
                first: position(record.line),
                count: 1,
                author,
                guess: record.guess,
                is_dated: record.at.is_some(),
            };
            sightings.add((finding.secret(&self.decoded), record.session.clone()), sighting);
        }
    }

    fn record_at(&self, bytes: &[u8], at: usize, previous: &Record, names: &[&[u8]]) -> Record {
        let (before, after) = bytes.split_at_checked(at).unwrap_or((bytes, &[]));
        let range = memrchr(b'\n', before).map_or(0, |end| end + 1)..at + memchr(b'\n', after).unwrap_or(after.len());
        let skipped = before.get(previous.range.start..).unwrap_or_default();
        let text = bytes.get(range.clone()).unwrap_or_default();
        let is_id = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
        let mut words = names.iter().chain([&text]).flat_map(|text| text.split(|byte| !is_id(byte)));
        let session = if self.sessions.is_empty() { None } else { words.find(|word| self.sessions.contains(*word)) };
        Record {
            range,
            line: previous.line + count_lines(skipped),
            session: session.map(<[u8]>::to_vec),
            at: self.period.is_bounded().then(|| dating::time_of_line(text)).flatten(),
            guess: self.agent.author_clues.of_record(text),
        }
    }
}

/// The line that a finding is on.
struct Record {
    range: Range<usize>,
    line: u64,
    session: Option<Vec<u8>>,
    /// Looked for only when there is a period to hold it against.
    at: Option<Timestamp>,
    guess: Author,
}

impl Feed {
    /// Reads the next piece and tells its place. Where that would split a private key, `joined` gets it and what follows.
    fn cut(&mut self, piece: &mut Piece, joined: &mut Vec<u8>, path: &Path) -> Option<usize> {
        joined.clear();
        let mut line = *self.first_lines.last()?;
        while self.fill(piece) {
            if piece.oversized {
                let text =
                    format!("line {line} of {} is larger than {MAX_RECORD_BYTES} bytes; not scanned", path.display());
                self.warnings.push(Warning::new(WarningKind::Damaged, text));
            }
            line += count_lines(piece.bytes()) + u64::from(piece.oversized);
            if joined.is_empty() && !detect::may_continue(piece.bytes()) {
                self.first_lines.push(line);
                return Some(self.first_lines.len() - 2);
            }
            joined.extend(piece.bytes());
            if piece.oversized || joined.len() > 16 * PIECE_BYTES || !detect::may_continue(joined) {
                break;
            }
        }
        (!joined.is_empty()).then(|| {
            self.first_lines.push(line);
            self.first_lines.len() - 2
        })
    }

    fn fill(&mut self, piece: &mut Piece) -> bool {
        self.failure.is_none()
            && self.lines.fill(piece, self.piece_bytes).unwrap_or_else(|error| {
                self.failure = Some(error);
                false
            })
    }
}

fn count_lines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

fn is_private_member(agent: &Declaration, before: &[u8]) -> bool {
    let separator = before.iter().rev().take(8).take_while(|byte| b"\": ".contains(byte)).count();
    let name = before.get(..before.len() - separator).unwrap_or_default();
    agent.private_members.iter().any(|member| name.ends_with(member.as_bytes()))
}

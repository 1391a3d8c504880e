//! Sessions that are rows of a database, read a page at a time so that no connection outlives a call.

use std::borrow::Cow;
use std::path::PathBuf;

use crc32fast::Hasher;
use rusqlite::Connection;

use super::{BatchSize, FactSink, Pass};
use crate::model::{Place, Signal, Want};
use crate::source::sqlite;
use crate::{Cancelled, Context};

/// So many of a live session's last rows are read again each time, since the agent may still change them.
const RECENT_ROWS: usize = 8;

pub trait RowFormat: Send + 'static {
    /// Names one row, or a group of rows that make one message.
    type Key: Send;
    type Row;

    /// The keys of the conversation, in order.
    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<Self::Key>>;

    /// Fetches one key's rows, and tells their size in bytes.
    fn fetch(&self, db: &Connection, key: &Self::Key, want: &Want) -> rusqlite::Result<(Self::Row, usize)>;

    fn fold(&mut self, key: &Self::Key, row: Self::Row, out: &mut FactSink);

    fn finish(&mut self, _out: &mut FactSink) {}

    /// With this, a live reading passes over the rows that it has read before, as long as their keys are the same.
    fn key_text(_key: &Self::Key) -> Option<Cow<'_, str>> {
        None
    }

    /// Whether later messages depend on this row, as on one that names the model. The last such row is folded again.
    fn bears_on_later(_row: &Self::Row) -> bool {
        false
    }
}

pub fn read<F: RowFormat>(format: F, database: PathBuf, want: &Want) -> Box<dyn Pass> {
    Box::new(RowPass { format, database, batch_size: BatchSize::for_rows(want), keys: None, place: Place::default() })
}

struct RowPass<F: RowFormat> {
    format: F,
    database: PathBuf,
    batch_size: BatchSize,
    keys: Option<Vec<F::Key>>,
    /// After the rows that have been folded. Its `context` is after the last row that bears on later ones.
    place: Place,
}

struct Page<F: RowFormat> {
    /// Only on the first page.
    keys: Option<Vec<F::Key>>,
    resumed: Option<(Place, Option<F::Row>)>,
    rows: Vec<F::Row>,
}

impl<F: RowFormat> RowPass<F> {
    fn fetch_page(&mut self, db: &Connection, limit: usize, out: &mut FactSink) -> rusqlite::Result<Page<F>> {
        // A query may be run again, and must leave no facts from the run before.
        out.take();
        let fresh = if self.keys.is_none() { Some(self.format.index(db, out)?) } else { None };
        let keys = fresh.as_deref().or(self.keys.as_deref()).unwrap_or_default();
        let stored =
            out.want.live.and_then(|live| live.resume_at).filter(|place| fresh.is_some() && fits::<F>(keys, place));
        let recalled = stored.and_then(|place| keys.get((place.context as usize).checked_sub(1)?));
        let recalled = recalled.map(|key| self.format.fetch(db, key, &out.want)).transpose()?;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for key in keys.iter().skip(stored.unwrap_or(self.place).end as usize) {
            let (row, size) = self.format.fetch(db, key, &out.want)?;
            rows.push(row);
            bytes += size + 64;
            if bytes >= limit {
                break;
            }
        }
        Ok(Page { keys: fresh, resumed: stored.map(|place| (place, recalled.map(|(row, _)| row))), rows })
    }
}

impl<F: RowFormat> Pass for RowPass<F> {
    fn advance(&mut self, cx: &Context, out: &mut FactSink) -> Result<bool, Cancelled> {
        let (limit, database) = (self.batch_size.take(cx), self.database.clone());
        let page = sqlite::query(cx, &database, |db| self.fetch_page(db, limit, out));
        let Some(page) = cx.or_report(page)? else { return Ok(false) };
        let (keys, place) = (&*self.keys.get_or_insert(page.keys.unwrap_or_default()), &mut self.place);
        if let Some((stored, recalled)) = page.resumed {
            *place = stored;
            let fold =
                |row| self.format.fold(&keys[stored.context as usize - 1], row, &mut FactSink::new(out.want.clone()));
            recalled.into_iter().for_each(fold);
            out.signal(Signal::Resumed);
        }
        let is_live = out.want.live.is_some() && !out.has_sequel;
        for (key, row) in keys.iter().skip(place.end as usize).zip(page.rows) {
            out.at_message(place.end as usize);
            place.end += 1;
            if is_live && F::bears_on_later(&row) {
                place.context = place.end;
            }
            self.format.fold(key, row, out);
            if let Some(checksum) = is_live.then(|| with_key::<F>(place.checksum, key)).flatten() {
                place.checksum = checksum;
                if place.end as usize + RECENT_ROWS <= keys.len() {
                    out.signal(Signal::Reached(Some(*place)));
                }
            }
        }
        let has_more = (place.end as usize) < keys.len();
        if !has_more {
            self.format.finish(out);
        }
        Ok(has_more)
    }
}

fn with_key<F: RowFormat>(checksum: u32, key: &F::Key) -> Option<u32> {
    let mut hasher = Hasher::new_with_initial(checksum);
    hasher.update(F::key_text(key)?.as_bytes());
    hasher.update(b"\n");
    Some(hasher.finalize())
}

fn fits<F: RowFormat>(keys: &[F::Key], place: &Place) -> bool {
    keys.get(..place.end as usize).and_then(|keys| keys.iter().try_fold(0, with_key::<F>)) == Some(place.checksum)
}

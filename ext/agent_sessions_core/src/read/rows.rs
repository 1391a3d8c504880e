//! Sessions that are rows of a database, read a page at a time so that no connection outlives a call.

use std::path::PathBuf;

use rusqlite::Connection;

use super::{BatchSize, FactSink, Pass};
use crate::model::Want;
use crate::source::sqlite;
use crate::{Cancelled, Context};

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
}

pub fn read<F: RowFormat>(mut format: F, database: PathBuf, want: &Want) -> Box<dyn Pass> {
    let (mut keys, mut done, mut batch_size) = (None, 0, BatchSize::for_rows(want));
    Box::new(move |cx: &Context, out: &mut FactSink| -> Result<bool, Cancelled> {
        let (limit, want) = (batch_size.take(cx), out.want.clone());
        let page = sqlite::query(cx, &database, |db| {
            // A query may be run again, and must leave no facts from the run before.
            out.take();
            let fresh = if keys.is_none() { Some(format.index(db, out)?) } else { None };
            let (mut rows, mut bytes) = (Vec::new(), 0);
            for key in fresh.iter().chain(&keys).flatten().skip(done) {
                let (row, size) = format.fetch(db, key, &want)?;
                rows.push(row);
                bytes += size + 64;
                if bytes >= limit {
                    break;
                }
            }
            Ok((fresh, rows))
        });
        let Some((fresh, rows)) = cx.or_report(page)? else { return Ok(false) };
        let keys: &Vec<F::Key> = keys.get_or_insert(fresh.unwrap_or_default());
        for (key, row) in keys.iter().skip(done).zip(rows) {
            out.at_message(done);
            format.fold(key, row, out);
            done += 1;
        }
        if done >= keys.len() {
            format.finish(out);
        }
        Ok(done < keys.len())
    })
}

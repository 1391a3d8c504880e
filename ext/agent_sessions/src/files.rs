//! The core's file reading, for adapters and readers that are written in Ruby.

use agent_sessions_core::Cancelled;
use agent_sessions_core::json::Parser;
use agent_sessions_core::runtime::SharedFiles;
use agent_sessions_core::source::{document, file, folder, records, sqlite};
use magnus::typed_data::Obj;
use magnus::{Error, Object, RModule, Ruby, Value, function};

use crate::convert::{Builder, from_ruby};
use crate::gvl;
use crate::listing_state::ListingState;

/// The value in a JSON file, or an empty Hash if there is none.
fn read_json(ruby: &Ruby, path: Value, state: Obj<ListingState>) -> Result<Value, Error> {
    let path = from_ruby::path(path)?;
    let document = ListingState::run(ruby, state, |cx| Ok::<_, Cancelled>(document::settings(cx, &path)))?;
    Builder::run(ruby, |make| if document.root().exists() { make.json(document.root()) } else { make.record([]) })
}

/// The Hashes on a line, and the Diagnostics of its damage.
fn parse_line(ruby: &Ruby, line: Value, number: Value) -> Result<Value, Error> {
    let (line, place) = ([from_ruby::bytes(line)?, vec![b'\n']].concat(), format!("line {}", from_ruby::text(number)?));
    let mut found = Vec::new();
    records::read_line(&line, &mut Parser::default(), &mut |item| {
        found.push(item.map(|record| record.source().to_owned()))
    });
    Builder::run(ruby, |make| {
        make.array(found, |item| {
            item.map_or_else(|damage| make.diagnostic(&damage.warning(&place)), |json| make.parsed(&json, &[]))
        })
    })
}

/// The bytes in a file or under a folder, with a database's side files, and the troubles met.
fn disk_size(ruby: &Ruby, path: Value) -> Result<Value, Error> {
    let path = from_ruby::path(path)?;
    let side_files =
        ["-wal", "-shm"].into_iter().filter(|_| path.is_file()).map(|suffix| sqlite::side_file(&path, suffix));
    let paths: Vec<_> = side_files.chain([path.clone()]).collect();
    let (bytes, met): (u64, _) = gvl::release(ruby, &SharedFiles::default(), |cx| {
        if !file::is_folder(cx, &path) {
            return Ok(paths.iter().map(|path| folder::size(cx, path)).sum());
        }
        folder::files_with_sizes(cx, &path).try_fold(0, |sum, (_, size)| cx.check().map(|()| sum + size))
    })?;
    Builder::run(ruby, |make| make.tuple([make.size(bytes), make.troubles(&met)]))
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("read_json", function!(read_json, 2))?;
    native.define_singleton_method("parse_line", function!(parse_line, 2))?;
    native.define_singleton_method("disk_size", function!(disk_size, 1))
}

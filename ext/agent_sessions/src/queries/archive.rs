use agent_sessions_core::archive::{Copied, Folder, Job, Routes};
use agent_sessions_core::runtime::SharedFiles;
use magnus::{Error, Object, RArray, RHash, RModule, Ruby, TryConvert, Value, function};

use super::{Progress, readable};
use crate::agent::store::Store;
use crate::convert::{Builder, NIL, from_ruby};
use crate::gvl;

/// Copies some sessions of one store. Gives for each its files, rows, bytes and earlier home, and the troubles met.
fn archive(ruby: &Ruby, pairs: RArray, settings: RHash, progress: &Progress) -> Result<Value, Error> {
    let value = |key: &str| settings.fetch::<_, Value>(ruby.sym_new(key));
    let route = |route| {
        <(Value, Value)>::try_convert(route).and_then(|(from, to)| Ok((from_ruby::path(from)?, from_ruby::path(to)?)))
    };
    let sessions = readable::all(ruby, pairs)?;
    let mut archived_paths =
        from_ruby::list(value("archived_paths")?, |paths| from_ruby::list(paths, from_ruby::path))?;
    archived_paths.resize(sessions.len(), Vec::new());
    let store = Option::<&Store>::try_convert(value("store")?)?.map(|store| store.store.clone());
    let is_dry_run = bool::try_convert(value("dry_run")?)?;
    let job = Job {
        folder: &Folder::new(from_ruby::path(value("root")?)?, from_ruby::path(value("own")?)?, is_dry_run),
        sessions: &sessions,
        archived_paths: &archived_paths,
        store: store.as_ref(),
        routes: &Routes(from_ruby::list(value("routes")?, route)?),
    };
    let mut copied = vec![Copied::default(); sessions.len()];
    let ((), met) = gvl::release(ruby, &SharedFiles::default(), |cx| job.run(cx, &mut copied, &progress.0))?;
    Builder::run(ruby, |make| {
        let row = |one: &Copied| {
            let earlier = one.earlier.as_ref().map_or(NIL, |home| make.path(home));
            make.tuple([make.size(one.files), make.size(one.rows), make.size(one.bytes), earlier])
        };
        make.tuple([make.array(&copied, row), make.troubles(&met)])
    })
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("archive", function!(archive, 3))
}

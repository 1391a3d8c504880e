//! From `projects.json` to the databases. Its paths are absolute, and may be those of another machine.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Context;
use crate::json::{Document, Json};
use crate::model::Warning;
use crate::source::{document, file};
use crate::store::Store;

pub const INDEX: &str = "projects.json";
pub const DATABASE: &str = "crush.db";

pub struct Project {
    /// `None` if folders that have nothing to do with each other share the database.
    pub folder: Option<String>,
    pub database: PathBuf,
    /// Where an archive has the database. A project may be anywhere, so that is beside the index.
    pub archived: PathBuf,
}

pub fn find(cx: &Context, store: &Store) -> Vec<Project> {
    let mut users = IndexMap::<String, Vec<String>>::new();
    for entry in index(cx, &store.base.join(INDEX)).root().get("projects").objects() {
        let [folder, data] = entry.pick(["path", "data_dir"]).map(Json::non_blank_string);
        users.entry(data_folder(folder.as_deref(), data.as_deref().unwrap_or(".crush"))).or_default().extend(folder);
    }
    if users.is_empty() {
        return Vec::new();
    }
    let (home, is_archive) = (store.env.expand(b"~").ok(), store.env.is_archive());
    let named = HashSet::from_iter(users.keys().map(Path::new));
    let mut seen = HashSet::default();
    let locate = |(data, folders): (&String, &Vec<String>)| {
        let archived = store.base.join(format!("projects/{:016x}/{DATABASE}", xxh3_64(data.as_bytes())));
        let recorded = Some(PathBuf::from(data)).filter(|path| path.is_absolute());
        // A home that was copied from elsewhere has its own copies of the projects that were in it.
        let moved = home.as_ref().zip(within_home(data)).map(|(home, rest)| home.join(rest));
        let is_at_home = recorded.as_ref().zip(home.as_ref()).is_some_and(|(path, home)| path.starts_with(home));
        let moved = moved.filter(|path| !is_at_home && !named.contains(path.as_path()));
        let database = if is_archive {
            Some(archived.clone()).filter(|path| file::exists(cx, path))
        } else {
            moved.into_iter().chain(recorded).map(|path| path.join(DATABASE)).find(|path| file::exists(cx, path))
        }?;
        let is_new = seen.insert(database.canonicalize().unwrap_or_else(|_| database.clone()));
        is_new.then(|| Project { folder: owner(data, folders), database, archived })
    };
    users.iter().filter_map(locate).collect()
}

/// Damage to this file hides whole projects.
fn index(cx: &Context, path: &Path) -> Document {
    let loaded = file::if_present(cx, path, document::load(path)).unwrap_or_default();
    if loaded.damage.is_some() {
        cx.report(Warning::unreadable(path, "it is damaged"));
    }
    loaded.document
}

/// The path of a project's data folder, with forward slashes.
fn data_folder(project: Option<&str>, data: &str) -> String {
    let is_relative = !data.starts_with(['/', '\\']) && data.get(1..2) != Some(":");
    let whole = project.filter(|_| is_relative).map_or_else(|| data.to_owned(), |project| format!("{project}/{data}"));
    whole.replace('\\', "/")
}

/// The rest of a path that begins as a home does on some system.
fn within_home(path: &str) -> Option<&str> {
    let path = path.get(1..).and_then(|rest| rest.strip_prefix(':')).unwrap_or(path);
    let under_user = |homes| Some(path.strip_prefix(homes)?.split_once('/')?.1);
    let rest =
        path.strip_prefix("/root/").or_else(|| ["/home/", "/Users/", "/var/home/"].into_iter().find_map(under_user));
    rest.filter(|rest| !rest.starts_with('/') && !rest.contains(':') && !rest.split('/').any(|name| name == ".."))
}

/// Crush uses a project's database from its subfolders too, and no session says where it ran.
fn owner(data: &str, folders: &[String]) -> Option<String> {
    let with_slashes = |folder: &str| PathBuf::from(folder.replace('\\', "/"));
    let outermost = folders.iter().min_by_key(|folder| folder.len())?;
    let root = with_slashes(outermost);
    if folders.iter().all(|folder| with_slashes(folder).starts_with(&root)) {
        return Some(outermost.clone());
    }
    data.strip_suffix("/.crush").filter(|above| root.starts_with(above)).map(String::from)
}

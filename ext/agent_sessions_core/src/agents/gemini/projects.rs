//! The project of a chat, whose folder is named by a slug or by the SHA-256 of the project's path.

use std::path::Path;

use foldhash::HashSet;
use sha2::{Digest, Sha256};

use crate::source::{document, file, walk};

/// How much of a chat is searched for a path with the right hash.
const SEARCHED_BYTES: u64 = 256 * 1024;
const MAX_HASHED_PATHS: usize = 2000;

/// The folder under `tmp` that a chat is in.
pub fn folder(chat: &Path) -> Option<&Path> {
    chat.ancestors().take(3).find(|folder| walk::name(folder) == b"chats")?.parent()
}

pub fn of(chat: &Path) -> Option<String> {
    let folder = folder(chat)?;
    let name = walk::name_text(folder);
    let is_hash_of = |path: &str| name.len() == 64 && hex::encode(Sha256::digest(path)) == name;
    let registered = || {
        let registry = document::settings(&folder.parent()?.with_file_name("projects.json"));
        let nested = registry.root().get("projects");
        let projects = if nested.is_object() { nested } else { registry.root() };
        projects.members().filter(|(path, slug)| slug.is(&name) || is_hash_of(&path.tag())).last()?.0.string()
    };
    let mentioned = || (name.len() == 64).then(|| mentioned_path(chat, is_hash_of))?;
    registered().or_else(|| file::read_line(&folder.join(".project_root"))).or_else(mentioned)
}

/// Tool calls and the context name files in the project. The hash tells which of their folders it is.
fn mentioned_path(chat: &Path, is_project: impl Fn(&str) -> bool) -> Option<String> {
    let head = file::head(chat, SEARCHED_BYTES).ok()?;
    let (text, mut tried) = (String::from_utf8_lossy(&head), HashSet::default());
    let words = text.split(|character: char| character.is_whitespace() || "\"\\'`,()".contains(character));
    let folders = words
        .filter(|word| word.starts_with('/') && word.len() < 1024)
        .flat_map(|word| Path::new(word).ancestors())
        .filter_map(Path::to_str);
    folders
        .filter(|folder| tried.insert(*folder))
        .take(MAX_HASHED_PATHS)
        .find(|folder| is_project(folder))
        .map(String::from)
}

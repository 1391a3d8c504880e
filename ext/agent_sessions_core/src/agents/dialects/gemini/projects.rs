//! The project of a chat, whose folder is named by a slug or by the SHA-256 of the project's path.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use crate::Context;
use crate::agents::Content;
use crate::agents::jobs::Lookup;
use crate::model::Detail;
use crate::source::{document, file, paths, scan};

/// How much of a chat is searched for a path with the right hash.
const SEARCHED_BYTES: u64 = 256 * 1024;
const RECORDS_BEFORE_CONTEXT: usize = 5;
const HASH_LENGTH: usize = 64;
const MAX_HASHED_PATHS: usize = 2000;

/// The folder under `tmp` that a chat is in.
pub fn folder(chat: &Path) -> Option<&Path> {
    chat.ancestors().take(3).find(|folder| paths::name(folder) == b"chats")?.parent()
}

/// The files that may name a chat's project.
pub fn notes(chat: &Path) -> Vec<Content> {
    let both = |folder: &Path| [registry_file(folder), folder.join(".project_root")];
    folder(chat).into_iter().flat_map(both).map(Content::File).collect()
}

fn registry_file(folder: &Path) -> PathBuf {
    folder.parent().unwrap_or(folder).with_file_name("projects.json")
}

pub fn of(cx: &Context, chat: &Path) -> Lookup {
    let Some(folder) = folder(chat) else { return Ok(None) };
    let (name, file) = (paths::name_text(folder), registry_file(folder));
    let registry = cx.until_changed(&[&file], || Ok(Registry::read(cx, &file)))?;
    let mentioned = || (name.len() == HASH_LENGTH).then(|| mentioned_path(cx, chat, |path| hash(path) == name))?;
    let noted = registry.0.get(&name).cloned().or_else(|| file::read_line(cx, &folder.join(".project_root")));
    Detail::if_some(noted.or_else(mentioned))
        .or_find(|| scan::first(cx, chat, RECORDS_BEFORE_CONTEXT, |record| record.scalars().find_map(workspace)))
}

/// The first of the folders that the opening context lists.
fn workspace(text: Cow<str>) -> Option<String> {
    let listed = text.strip_prefix("<session_context>")?.split_once("Workspace Directories")?.1.lines().nth(1)?;
    listed.trim().strip_prefix("- ").map(String::from)
}

/// The paths in `projects.json`, by both names that their folder may have.
struct Registry(HashMap<String, String>);

impl Registry {
    fn read(cx: &Context, file: &Path) -> Self {
        let registry = document::settings(cx, file);
        let nested = registry.root().get("projects");
        let mut by_folder = HashMap::default();
        for (path, slug) in if nested.is_object() { nested } else { registry.root() }.members() {
            let path = path.text_or_empty();
            by_folder.extend(slug.as_string().into_iter().chain([hash(&path)]).map(|name| (name, path.clone())));
        }
        Self(by_folder)
    }
}

fn hash(path: &str) -> String {
    hex::encode(Sha256::digest(path))
}

/// Tool calls and the context name files in the project. The hash tells which of their folders it is.
fn mentioned_path(cx: &Context, chat: &Path, is_project: impl Fn(&str) -> bool) -> Option<String> {
    let head = file::if_present(cx, chat, file::head(chat, SEARCHED_BYTES))?;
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

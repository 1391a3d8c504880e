//! What the name and the place of a chat's file say about it.

use std::path::Path;

use crate::source::paths;

pub fn is_log(path: &Path) -> bool {
    paths::has_suffix(path, ".jsonl")
}

pub fn is_chat(path: &Path) -> bool {
    paths::has_suffix(path, ".json") || is_log(path)
}

/// A subagent's file is `chats/<parent id>/<own id>.jsonl`.
pub fn parent_folder(path: &Path) -> Option<&Path> {
    let is_chats = |folder: &Path| paths::name(folder) == b"chats";
    path.parent().filter(|folder| !is_chats(folder) && folder.parent().is_some_and(is_chats))
}

//! `projects/<slug>/`: which folder a slug stands for, and where a session's transcripts are.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::transcripts::is_transcript;
use crate::agents::files::BySession;
use crate::model::{Detail, Session};
use crate::source::{document, file, glob, paths};
use crate::{Cancelled, Context};

/// A slug cannot be reversed, but can be matched with the folders that are `known` from elsewhere.
pub fn match_with(cx: &Context, known: Vec<String>, transcripts: &mut [Session]) {
    let mut by_slug = HashMap::<_, HashSet<_>>::default();
    for path in known {
        by_slug.entry(slug(&path)).or_default().insert(path);
    }
    for transcript in transcripts {
        let candidates = folder_of(&transcript.path).and_then(|folder| by_slug.get(&paths::name_text(folder)));
        let only = candidates.filter(|paths| paths.len() == 1).and_then(|paths| paths.iter().next());
        transcript.project = Detail::Known(trusted_workspace(cx, &transcript.path).or_else(|| only.cloned()));
    }
}

/// The folder that the person agreed to work in, which is noted in its project's folder.
pub fn trusted_workspace(cx: &Context, transcript: &Path) -> Option<String> {
    document::settings(cx, &trust_note(transcript)?).root().get("workspacePath").non_blank_string()
}

pub fn trust_note(transcript: &Path) -> Option<PathBuf> {
    Some(folder_of(transcript)?.join(".workspace-trusted"))
}

fn folder_of(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| paths::name(folder) == b"agent-transcripts")?.parent()
}

fn slug(path: &str) -> String {
    let words = path.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

struct TranscriptFolders(BySession<PathBuf>);

/// The folders `agent-transcripts/<id>` of a session.
pub fn transcript_folders(cx: &Context, session: &Session) -> Result<Vec<PathBuf>, Cancelled> {
    if is_transcript(&session.path) {
        let in_own_folder = paths::name(session.folder(1)) == session.id;
        let folder = if in_own_folder { session.folder(1).to_owned() } else { session.path.with_extension("") };
        return Ok(Vec::from_iter(file::is_folder(cx, &folder).then_some(folder)));
    }
    let base = session.folder(if paths::name(session.folder(2)) == b"acp-sessions" { 3 } else { 4 });
    // Transcripts stay in `~/.cursor` when the chats are in `~/.config/cursor`.
    let home = base.ancestors().nth(2).filter(|_| base.ends_with(".config/cursor"));
    let base = home.map_or_else(|| base.to_owned(), |home| home.join(".cursor"));
    let all = cx.once_per_query(&base, || {
        let folders = glob::find(cx, &base, "projects/{*/,}agent-transcripts/*").into_iter();
        Ok(TranscriptFolders(folders.map(|folder| (paths::name_text(&folder), folder)).collect()))
    })?;
    Ok(all.0.of(&paths::name_text(session.folder(1))).to_vec())
}

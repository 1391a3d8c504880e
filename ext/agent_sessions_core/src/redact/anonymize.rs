//! Hides the home folder, user names and e-mail addresses.

use std::collections::BTreeSet;

use regex::bytes::Regex;

use super::Span;
use super::placeholders::{HOME, Placeholders, USER};
use crate::Error;
use crate::redact::detect::Decoded;
use crate::runtime::Lazy;

const EMAIL: &str = "email";

/// Account names that are also everyday words. They are hidden only where they name an account.
const WORDS: &str = "root admin administrator user users dev developer app node ubuntu debian test \
    guest me home work code runner vscode build ci git docker agent main data www default public \
    claude codex max mark will bill page";
/// Folders beside the homes that belong to nobody.
const SHARED: [&str; 4] = ["Shared", "Public", "Default", "linuxbrew"];
/// Bounds the patterns when a log lists the homes of a whole server.
const MOST_NAMES: usize = 64;

/// The folder that holds the homes, on any system, with or without escapes.
const HOMES: &str = r"(?:(?:/var|/mnt/[a-z]|/[a-z]|[A-Zc]:)?\\*/(?:home|Users)\\*/|[A-Za-z]:\\+Users\\+)";
/// What a path or a name can follow. An escaped line break ends in a letter.
const START: &str = r"(?:^|(?-u:[^\w.-])|\\[nrt]|\[[0-9;]*m|(?:^|(?-u:\s))-[A-Za-z]?)";

static OWN_HOME: Lazy<Regex> = Lazy::new(|| constant(&format!(r"^{HOMES}([^/\\]+)|^/(root)(?:/|$)")));
static ANY_HOME: Lazy<Regex> = Lazy::new(|| constant(&format!(r"{START}{HOMES}([\w.-]{{1,32}})[/\\]")));
static ADDRESS: Lazy<Regex> = Lazy::new(|| constant(r"(?-u)\w[\w.%+'-]{0,63}@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b"));

fn constant(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a constant pattern compiles")
}

/// The names seen in a session.
#[derive(Clone, Default)]
pub struct People {
    /// Whose session it is.
    owners: BTreeSet<String>,
    /// Whose homes the text mentions.
    mentioned: BTreeSet<String>,
    homes: BTreeSet<String>,
}

impl People {
    pub fn read_own_path(&mut self, path: &str) {
        self.owners.extend(names(&OWN_HOME, path));
    }

    pub fn read_home(&mut self, path: &str) {
        self.read_own_path(path);
        let path = path.trim_end_matches(['/', '\\']);
        self.homes.extend((!path.is_empty()).then(|| path.to_owned()));
    }

    pub fn read(&mut self, text: &str) {
        if self.mentioned.len() < MOST_NAMES && (text.contains("home") || text.contains("Users")) {
            self.mentioned.extend(names(&ANY_HOME, text).take(MOST_NAMES));
        }
    }

    pub fn compile(mut self) -> Result<Anonymizer, Error> {
        if self.owners.iter().all(|owner| owner == "root") {
            self.owners.extend(self.mentioned.iter().cloned());
        }
        let everyone = choice(self.owners.iter().chain(&self.mentioned));
        let owners = choice(self.owners.iter());
        let is_word = |name: &str| name.len() < 3 || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(name));
        let distinctive = choice(self.owners.iter().filter(|name| !is_word(name)));
        if self.owners.contains("root") {
            self.homes.insert("/root".to_owned());
        }
        let homes = choice(self.homes.iter());

        let end = r"(?:$|(?-u:[^0-9A-Za-z]))";
        let mode = r"[-dlbcps][-rwxsStT]{9}[@+.]?\s+\d+\s+";
        let patterns = [
            (HOME, format!(r"{START}({HOMES}{owners}|{homes})(?:$|(?-u:[^\w.-])|\.(?:$|(?-u:\W)))")),
            (USER, format!(r"(?i-u:home|Users)(?:[-/\\]+|(?i-u:%2F|%5C))({everyone}){end}")),
            (USER, format!(r"{mode}({everyone})\s+(?:({everyone})\s)?")),
            (USER, format!(r"(?:(?:USER|USERNAME|LOGNAME)=|(?:uid|gid|groups)=\d+\(|~)({everyone}){end}")),
            (USER, format!(r"{START}({everyone})@[A-Za-z0-9-]+[: ]")),
        ];
        let in_words = format!(r"(?:^|(?-u:[^0-9A-Za-z])|\\[nrt]|\[[0-9;]*m)((?i:{distinctive}))");
        let compile = |pattern: &str| {
            // The regex's own message may quote the names that were to be hidden.
            Regex::new(pattern).map_err(|_| Error::CannotRedact("its user names are too long to search for".into()))
        };
        let in_context = patterns.into_iter().map(|(kind, pattern)| Ok((kind, compile(&pattern)?)));
        Ok(Anonymizer { in_context: in_context.collect::<Result<_, Error>>()?, anywhere: compile(&in_words)? })
    }
}

pub struct Anonymizer {
    /// Each group of a pattern is hidden.
    in_context: Vec<(&'static str, Regex)>,
    anywhere: Regex,
}

impl Anonymizer {
    /// Names are sought in `text` as written: decoding would eat the first letter of `\Users\tom`.
    pub fn find(&self, text: &str, decoded: &Decoded, placeholders: &mut Placeholders, spans: &mut Vec<Span>) {
        let text = text.as_bytes();
        let mut hide = |kind, range, value: &[u8]| {
            spans.push(Span::new(range, placeholders.label(kind, value.to_ascii_lowercase())))
        };
        for address in ADDRESS.find_iter(decoded.bytes()) {
            if is_personal(address.as_bytes()) {
                hide(EMAIL, decoded.source_range(address.range()), address.as_bytes());
            }
        }
        for (kind, pattern) in &self.in_context {
            for name in groups(pattern, text) {
                hide(kind, name.range(), name.as_bytes());
            }
        }
        for name in groups(&self.anywhere, text) {
            if !text.get(name.end()).is_some_and(u8::is_ascii_alphanumeric) {
                hide(USER, name.range(), name.as_bytes());
            }
        }
    }
}

/// The groups of every match. A search resumes after the last group rather than the whole match,
/// because what ends one path in `PATH` also starts the next.
fn groups<'a>(pattern: &Regex, text: &'a [u8]) -> Vec<regex::bytes::Match<'a>> {
    let mut found: Vec<regex::bytes::Match> = Vec::new();
    while let Some(captures) = pattern.captures_at(text, found.last().map_or(0, |group| group.end())) {
        found.extend(captures.iter().skip(1).flatten());
    }
    found
}

fn names(pattern: &Regex, text: &str) -> impl Iterator<Item = String> {
    groups(pattern, text.as_bytes())
        .into_iter()
        .map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned())
        .filter(|name| !SHARED.contains(&name.as_str()) && !name.starts_with('.'))
}

/// A pattern for any of `names`, also as spelled in the folder names that agents make of paths.
fn choice<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let slug = |name: &str| name.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let mut spellings: Vec<String> = Vec::new();
    for name in names {
        spellings.push(regex::escape(name));
        if !name.contains(['/', '\\']) && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            spellings.extend([regex::escape(&slug(name)), regex::escape(&name.replace(' ', "%20"))]);
        }
    }
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    // `[a&&b]` is an empty class, which matches nothing.
    if spellings.is_empty() { "[a&&b]".to_owned() } else { format!("(?:{})", spellings.join("|")) }
}

/// `git@github.com` and `logo@2x.png` only look like somebody's address.
fn is_personal(address: &[u8]) -> bool {
    let endings = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".service", ".patch", ".tgz"];
    !address.starts_with(b"git@") && !endings.iter().any(|ending| address.ends_with(ending.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_constant_pattern_compiles() {
        assert!(OWN_HOME.is_match(b"/home/elm") && ANY_HOME.is_match(b"/home/elm/") && ADDRESS.is_match(b"a@b.test"));
    }
}

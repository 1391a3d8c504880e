//! Ids, names and URIs, as agents spell them.

use percent_encoding::percent_decode_str;
use url::Url;

pub const UUID_LENGTH: usize = 36;

pub fn is_uuid(text: &[u8]) -> bool {
    let Ok(text) = <&[u8; UUID_LENGTH]>::try_from(text) else { return false };
    // Counting has no branch to guess wrong between digits and letters.
    let digits: u8 = text.iter().map(|byte| u8::from(byte.is_ascii_hexdigit())).sum();
    digits == 32 && [8, 13, 18, 23].into_iter().all(|index| text[index] == b'-')
}

/// Whether an id from a log can be used as a file name without leaving its folder.
pub fn is_plain_name(id: &str) -> bool {
    !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\', ':', '\0'])
}

/// Whether `name` is in a list of names separated by spaces, where a trailing `*` matches any ending.
pub fn is_among(name: &str, names: &str) -> bool {
    names
        .split_ascii_whitespace()
        .any(|known| known.strip_suffix('*').map_or(known == name, |prefix| name.starts_with(prefix)))
}

/// A path with every character but ASCII letters and digits turned into a dash.
pub fn dashed(path: &str) -> String {
    dashed_bytes(path).map(char::from).collect()
}

pub fn dashed_bytes(path: &str) -> impl Iterator<Item = u8> {
    path.chars().map(|character| if character.is_ascii_alphanumeric() { character as u8 } else { b'-' })
}

pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The path in a `file:` URI of this machine, or in an editor's URI for a remote one.
pub fn path_in_uri(uri: &str) -> Option<String> {
    let (_, rest) = uri.split_once(':')?;
    let bad_escape = uri
        .split('%')
        .skip(1)
        .any(|after| !after.as_bytes().get(..2).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)));
    let has_path = rest.strip_prefix("//").map_or(rest.starts_with('/'), |authority| authority.contains('/'));
    let url = Url::parse(uri).ok().filter(|_| has_path && !bad_escape)?;
    if !(url.scheme() == "file" && url.host().is_none() || url.scheme() == "vscode-remote") {
        return None;
    }
    let path = percent_decoded(url.path());
    let on_a_drive = matches!(path.as_bytes(), [b'/', letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    let path = path[usize::from(on_a_drive)..].trim_end_matches('/');
    Some(if path.is_empty() { "/" } else { path }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::path_in_uri;

    #[test]
    fn a_uri_gives_a_path_only_where_it_names_one() {
        for (uri, path) in [
            ("file:///a//", "/a"),
            ("FILE://localhost/a%20b+c?q#f", "/a b+c"),
            ("file:///", "/"),
            ("file:///c%3A/x", "c:/x"),
            ("vscode-remote://wsl%2Bubuntu/home/x", "/home/x"),
        ] {
            assert_eq!(path_in_uri(uri).as_deref(), Some(path));
        }
        for uri in ["file://nas/a", "file:rel", "file://", "file:///%zz", "mailto:x", "https://example.com/a"] {
            assert_eq!(path_in_uri(uri), None, "{uri}");
        }
    }
}

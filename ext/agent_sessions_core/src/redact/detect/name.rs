//! What a variable, field, flag or header name says about its value.

use super::{AUTHORIZATION, AWS_SECRET, GENERIC, PASSWORD, after, before, contains, leading, listed, shape, trailing};

/// Every secret-looking name holds one of these.
pub const ANCHORS: [&str; 13] =
    ["key", "secret", "token", "pass", "pwd", "_pw", "tpw", "psk", "credential", "auth", "bearer", "pepper", "salt"];
const LONGEST_NAME: usize = 80;

/// How a name makes its value suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// Chosen by a person, so it may be short or made of words.
    Password,
    /// Called a secret or an API key outright.
    Secret,
    /// Often a credential, but lexers and cursors have tokens too.
    Token,
    /// Only sometimes a credential.
    Key,
    /// Nearly always an id or public, but also what Active Record calls the keys that it encrypts with.
    KeyMaterial,
    /// An HTTP header, whose value may begin with a scheme.
    Authorization,
    /// The scheme alone.
    Bearer,
}

/// Words that may follow the telling one, as in `SECRET_KEY_BASE` or `apiKeyProd`.
const SUFFIXES: &str = "value base string str hex b raw plain plaintext header confirmation \
    prod production live staging dev development local old new backup primary secondary v";
/// Words after which the value only describes a secret.
const DESCRIPTIONS: &str = "id ids name names path file dir url uri endpoint type hash digest sha \
    fingerprint arn ref length size count limit prefix version algorithm method mode domain host user \
    username provider expiry expires at public pub field env var address";
const SECRET_KEYS: &str = "api secret access private priv master signing encryption auth app \
    application account admin service role client consumer license subscription shared deploy hmac aes \
    deterministic derivation preshared";
/// What is joined to `pass` or `pw` in names such as `requirepass` and `rootpw`.
const PASSWORD_OWNERS: &str = "db ssh root admin user smtp mail require store key srcstore deststore srckey destkey";
/// Active Record's and WordPress's. Most salts are stored in the open beside their hashes.
const SECRET_SALTS: &str = "derivation encryption secret auth in nonce hash token cookie";
const HARMLESS_KEYS: &str = "public pub publishable site anon cache foreign sort partition row \
    idempotency dedupe dedup object s storage lock index map hash routing lookup unique host gpg \
    pgp project issue message request state item node group query translation websocket";
const HARMLESS_TOKENS: &str = "page next prev previous continuation pagination cursor sync resume \
    cancel cancellation idempotency client request change lock lease progress csrf xsrf authenticity \
    verification public key max stop eos bos pad unk mask";

/// Each of `words` in small letters, in capitals and with a capital first.
pub fn anchors(words: &[&str]) -> impl Iterator<Item = String> {
    words.iter().flat_map(|word| {
        let (initial, rest) = word.split_at(1);
        [(*word).to_owned(), word.to_uppercase(), initial.to_uppercase() + rest]
    })
}

/// Where the name ends that has an anchor ending at `at`.
pub fn end(text: &[u8], at: usize) -> Option<usize> {
    let tail = leading(after(text, at), LONGEST_NAME, is_name);
    // Token counts are in almost every record, so they are turned away first.
    let is_count = matches!(tail, [b's', b'_' | b'A'..=b'Z', ..]);
    (!is_count).then_some(at + tail.len())
}

/// Where the name starts that has an anchor at `at`.
pub fn start(text: &[u8], at: usize) -> usize {
    let head = trailing(before(text, at), LONGEST_NAME, is_name);
    if let (b"", [left @ .., b' ']) = (head, before(text, at)) {
        // Prose and headings write `API key` as two words.
        let word = trailing(left, 16, |byte| byte.is_ascii_alphanumeric());
        return if listed("api secret access license encryption master", word) { left.len() - word.len() } else { at };
    }
    // The dash of a diff, or of grep's `path-12-`, is no part of the name.
    let is_margin = |dash: &usize| match (before(head, *dash), after(text, at - head.len() + dash + 1)) {
        ([], [next, ..]) => *next != b'-',
        ([.., b'0'..=b'9'], _) => true,
        ([.., b'a'..=b'z'], [b'A'..=b'Z', b'A'..=b'Z' | b'_', ..]) => true,
        _ => false,
    };
    at - head.len() + memchr::memrchr_iter(b'-', head).find(is_margin).map_or(0, |dash| dash + 1)
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn kind(name: &[u8], hint: Hint, value: &[u8]) -> &'static str {
    let has = |word| contains(name, word);
    match hint {
        Hint::Password => PASSWORD,
        Hint::Authorization | Hint::Bearer => AUTHORIZATION,
        _ if value.len() == 40 && has("secret") && (has("aws") || has("access")) => AWS_SECRET,
        _ => GENERIC,
    }
}

pub fn hint(name: &[u8]) -> Option<Hint> {
    let words: Vec<&[u8]> = shape::words(name).collect();
    let mut only_suffixes = true;
    for (index, word) in words.iter().enumerate().rev() {
        let qualifier = index.checked_sub(1).and_then(|previous| words.get(previous));
        if let Some(hint) = word_hint(word, qualifier.copied().unwrap_or_default()) {
            // `GITHUB_TOKEN_CI` is a token, while `token_kind` could be anything.
            let demoted = is_environment(name).then_some(Hint::Key);
            return if only_suffixes { Some(hint) } else { demoted };
        }
        if listed(DESCRIPTIONS, word) {
            return None;
        }
        only_suffixes &= listed(SUFFIXES, word) || word.iter().all(u8::is_ascii_digit);
    }
    None
}

pub fn is_environment(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

fn word_hint(word: &[u8], qualifier: &[u8]) -> Option<Hint> {
    let word = word.to_ascii_lowercase();
    let qualified = |ending: &str| {
        let joined = word.strip_suffix(ending.as_bytes())?;
        Some(if joined.is_empty() { qualifier } else { joined })
    };
    if ["password", "passwords", "passwd", "passphrase"].into_iter().any(|ending| qualified(ending).is_some()) {
        return (!listed("hashed encrypted", qualifier)).then_some(Hint::Password);
    }
    if ["keys", "tokens"].into_iter().filter_map(qualified).any(|qualifier| listed(SECRET_KEYS, qualifier)) {
        return Some(Hint::Token);
    }
    if qualified("pass").or(qualified("pw")).is_some_and(|qualifier| listed(PASSWORD_OWNERS, qualifier)) {
        return Some(Hint::Password);
    }
    if let Some(qualifier) = qualified("key") {
        if qualifier.eq_ignore_ascii_case(b"primary") {
            return Some(Hint::KeyMaterial);
        }
        let hint = if listed(SECRET_KEYS, qualifier) { Hint::Secret } else { Hint::Key };
        return (!listed(HARMLESS_KEYS, qualifier)).then_some(hint);
    }
    if let Some(qualifier) = qualified("token") {
        let hint = if listed("api access auth refresh", qualifier) { Hint::Secret } else { Hint::Token };
        return (!listed(HARMLESS_TOKENS, qualifier)).then_some(hint);
    }
    match word.as_slice() {
        b"pass" | b"pwd" | b"pw" | b"psk" => Some(Hint::Password),
        b"pepper" | b"masterauth" => Some(Hint::Secret),
        b"salt" => listed(SECRET_SALTS, qualifier).then_some(Hint::KeyMaterial),
        b"credential" | b"credentials" | b"auth" => Some(Hint::Token),
        b"authorization" => Some(Hint::Authorization),
        b"bearer" => Some(Hint::Bearer),
        _ => qualified("secret").map(|_| Hint::Secret),
    }
}

//! What a variable, field, flag or header name says about its value.

use super::{listed, shape};

/// Every secret-looking name holds one of these.
pub const ANCHORS: [&str; 8] = ["key", "secret", "token", "pass", "pwd", "credential", "auth", "bearer"];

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
    username provider expiry expires at public pub field env var salt address";
const SECRET_KEYS: &str = "api secret access private priv master signing encryption auth app \
    application account admin service role client consumer license subscription shared deploy hmac aes";
const HARMLESS_KEYS: &str = "public pub publishable site anon cache primary foreign sort partition row \
    idempotency dedupe dedup object s storage lock index map hash routing lookup unique host gpg \
    pgp project issue message request state item node group query translation websocket";
const HARMLESS_TOKENS: &str = "page next prev previous continuation pagination cursor sync resume \
    cancel cancellation idempotency client request change lock lease progress csrf xsrf authenticity \
    verification public key max stop eos bos pad unk mask";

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
    if ["password", "passwd", "passphrase"].into_iter().any(|ending| qualified(ending).is_some()) {
        return (!listed("hashed encrypted", qualifier)).then_some(Hint::Password);
    }
    if let Some(qualifier) = qualified("key") {
        let hint = if listed(SECRET_KEYS, qualifier) { Hint::Secret } else { Hint::Key };
        return (!listed(HARMLESS_KEYS, qualifier)).then_some(hint);
    }
    if let Some(qualifier) = qualified("token") {
        let hint = if listed("api access auth refresh", qualifier) { Hint::Secret } else { Hint::Token };
        return (!listed(HARMLESS_TOKENS, qualifier)).then_some(hint);
    }
    match word.as_slice() {
        b"pass" | b"pwd" | b"dbpass" => Some(Hint::Password),
        b"credential" | b"credentials" | b"auth" => Some(Hint::Token),
        b"authorization" => Some(Hint::Authorization),
        b"bearer" => Some(Hint::Bearer),
        _ => qualified("secret").map(|_| Hint::Secret),
    }
}

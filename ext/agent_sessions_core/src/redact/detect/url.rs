//! Credentials before a host: `scheme://user:password@host`.

use std::ops::Range;

use super::{Finding, URL_PASSWORD, after, before, leading, lookalike, shape};

pub const ANCHOR: &str = "://";

/// Cloud databases and package registries take a token of a kilobyte or two for a password.
const LONGEST_LOGIN: usize = 4096;

pub fn find(text: &[u8], anchor: Range<usize>, horizon: usize) -> Option<Finding> {
    let address = leading(text.get(anchor.end..horizon)?, LONGEST_LOGIN, is_address);
    let first_at = memchr::memchr(b'@', address)?;
    // People leave `@` unescaped in passwords, so the last one before the path ends the login.
    let rest = leading(after(address, first_at), usize::MAX, |byte| !b"/?,".contains(&byte));
    let at = first_at + memchr::memrchr(b'@', rest)?;
    let (login, host) = (before(address, at), after(address, at + 1));

    let user = leading(login, usize::MAX, |byte| byte != b':');
    if user.iter().any(|byte| b"/?#[".contains(byte)) || host.is_empty() || host.starts_with(b"sha256:") {
        return None;
    }
    let password = after(login, user.len() + 1);
    let range = if is_token(user, host) && shape::wordiness(password) >= 80 {
        0..user.len()
    } else if is_password(password) {
        user.len() + 1..at
    } else {
        return None;
    };
    Some(Finding::new(URL_PASSWORD, anchor.end + range.start..anchor.end + range.end))
}

fn is_address(byte: u8) -> bool {
    byte > b' ' && !b"\"'`<>\\".contains(&byte)
}

pub fn is_password(text: &[u8]) -> bool {
    let port = leading(text, 6, |byte| byte.is_ascii_digit()).len();
    let is_port = matches!(text.get(port), Some(b'/' | b'?' | b'#' | b',' | b')' | b']')) && port > 0;
    let is_path = text.starts_with(b"/") || (text.contains(&b'/') && shape::wordiness(text) >= 60);
    // What Git hosts want beside a token.
    let is_filler = text == b"x-oauth-basic";
    text.len() >= 4 && !is_filler && !is_port && !is_path && !lookalike::is_stand_in(text) && !lookalike::is_stock(text)
}

/// Git hosts and package registries take a token in place of the user. The one in a Sentry address is public.
fn is_token(user: &[u8], host: &[u8]) -> bool {
    let is_registry = ["gem.", "gems.", "npm.", "pypi."].iter().any(|start| host.starts_with(start.as_bytes()));
    user.len() >= if is_registry { 12 } else { 20 }
        && user.iter().all(|&byte| byte.is_ascii_alphanumeric() || (is_registry && shape::is_base64(byte)))
        && shape::is_generated(user)
        && !shape::is_placeholder(user)
        && !super::contains(host, "sentry")
}

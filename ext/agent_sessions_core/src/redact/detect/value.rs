//! Whether the value given to a secret-looking name is a secret, rather than code or a stand-in.

use super::lookalike::{is_code, is_expression, is_measure, is_path, is_stand_in, is_stock};
use super::name::Hint;
use super::shape::{has_digit, is_gibberish, symbol_kinds};
use super::{before, contains, extent, listed, shape};

pub const SHORTEST: usize = 6;
/// A value is judged by this much of its start.
pub const LONGEST_SAMPLE: usize = 1024;

/// Words of a label or a message, which a passphrase seldom has.
const MESSAGE_WORDS: &str = "the and not must should your you for with too enter password passphrase can has was are \
    this that please does";

/// How a value was written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `NAME=value` in capitals, or a program's flag for a password: a bare word is text there.
    Environment,
    /// In quotes or an XML element.
    Quoted,
    /// Without quotes, with its name on a line of their own. Mostly YAML or an INI file, but it could be code.
    Setting,
    /// Without quotes, so it could be YAML or a variable.
    Bare,
    /// After a space or a comma, where most of what follows a name is not its value.
    Loose,
}

pub fn is_secret(value: &[u8], hint: Hint, form: Form) -> bool {
    let shortest = match (hint, form) {
        (Hint::KeyMaterial, _) => 32,
        (Hint::Key | Hint::Bearer, _) => 16,
        (Hint::Password, Form::Loose) => 8,
        (_, Form::Loose) => 16,
        (Hint::Password, _) => SHORTEST,
        _ => 8,
    };
    let value = before(value, LONGEST_SAMPLE);
    let may_be_code = match form {
        Form::Environment | Form::Quoted => false,
        Form::Setting => !shape::is_scrambled(value) || is_expression(value),
        Form::Bare | Form::Loose => true,
    };
    value.len() >= shortest
        && fits(value, hint, form)
        && !(may_be_code && is_code(value))
        && !(is_stand_in(value) || is_path(value) || is_stock(value) || is_measure(value))
}

/// Whether `value` is made the way that secrets of its kind are.
fn fits(value: &[u8], hint: Hint, form: Form) -> bool {
    let is_text = value.iter().any(|byte| *byte == b' ' || !byte.is_ascii());
    let is_literal = matches!(form, Form::Quoted | Form::Setting);
    match hint {
        Hint::Password if is_text => form != Form::Loose && is_passphrase(value, form),
        // WordPress makes its keys and salts of every printable character, spaces too.
        Hint::Secret | Hint::Key | Hint::KeyMaterial if form == Form::Quoted && is_jumble(value) => true,
        _ if is_text => false,
        Hint::Password => is_password(value, form),
        Hint::Secret if form == Form::Environment => is_password(value, form) && !is_constant(value),
        Hint::Secret => is_key(value) || (is_literal && value.len() >= 12 && is_chosen(value)),
        Hint::Token | Hint::Key if form == Form::Environment => is_key(value),
        Hint::Token => is_key(value) && value.len() >= 12 && !shape::is_uuid(value),
        Hint::Key => is_key(value) && value.len() >= 24 && is_plain_key(value),
        Hint::KeyMaterial => is_key(value) && !shape::is_uuid(value),
        Hint::Authorization | Hint::Bearer => is_key(value),
    }
}

/// Whether `value` is a word or a number that would do for a password.
pub fn is_plain_password(value: &[u8]) -> bool {
    let is_word = value.len() >= 8 && value.iter().all(u8::is_ascii_lowercase);
    let is_number = value.len() >= SHORTEST && value.iter().all(u8::is_ascii_digit);
    let is_about_secrets = || ["pass", "secret", "required", "filtered"].iter().any(|word| contains(value, word));
    (is_word || is_number) && !is_about_secrets() && !is_stock(value) && !is_stand_in(value)
}

fn is_password(value: &[u8], form: Form) -> bool {
    let about_secrets = shape::words(value).any(|word| listed("password passwd secret token key", word));
    let is_phrase = !about_secrets && !is_constant(value) && !value.contains(&b'.');
    match form {
        Form::Environment => has_digit(value) || has_symbol(value) || (is_phrase && value.len() >= 8),
        Form::Quoted => is_chosen(value) || is_key(value) || is_gibberish(value) || (is_phrase && value.len() >= 16),
        Form::Setting | Form::Bare => {
            let dashes = value.iter().filter(|&&byte| byte == b'-').count();
            is_chosen(value) || is_key(value) || is_gibberish(value) || (is_phrase && dashes >= 2)
        }
        Form::Loose if value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase) => false,
        Form::Loose => (is_chosen(value) && has_digit(value)) || (is_gibberish(value) && value.len() >= 12),
    }
}

/// With spaces or accents, a value is nearly always a label or a message.
fn is_passphrase(value: &[u8], form: Form) -> bool {
    if !value.contains(&b' ') {
        return has_digit(value) && value.iter().filter(|byte| byte.is_ascii()).count() * 2 > value.len();
    }
    let words = || value.split(|&byte| byte == b' ');
    let is_drawn =
        |word: &[u8]| word.len() >= 3 && word.iter().all(u8::is_ascii_lowercase) && !listed(MESSAGE_WORDS, word);
    (form == Form::Environment && !contains(value, "password"))
        || extent::app_password(value) == Some(value.len())
        || (words().count() >= 4 && words().all(is_drawn))
        || (value.is_ascii() && words().count() <= 3 && shape::is_scrambled(value))
}

fn is_jumble(value: &[u8]) -> bool {
    value.len() >= 40
        && value.is_ascii()
        && symbol_kinds(value) >= 6
        && shape::is_mixed_case(value)
        && shape::wordiness(value) < 50
}

/// Letters with the digits or symbols that password rules ask for.
fn is_chosen(value: &[u8]) -> bool {
    let is_slug = shape::words(value).count() > 2
        && shape::words(value).all(|word| word.len() < 3 || !has_digit(word))
        && !has_symbol(value)
        && value.iter().any(|byte| b"-_.:".contains(byte))
        && shape::wordiness(value) >= 75;
    value.iter().any(u8::is_ascii_alphabetic) && (has_digit(value) || has_symbol(value)) && !is_slug
}

fn is_key(value: &[u8]) -> bool {
    let is_number = !value.iter().any(u8::is_ascii_alphabetic);
    let long_enough = has_digit(value) || value.len() >= 16 || value.ends_with(b"=");
    long_enough && !is_number && shape::is_generated(value)
}

/// Under a vague name, anything that could be a hash, an id or a file name is left alone.
fn is_plain_key(value: &[u8]) -> bool {
    shape::is_mixed_case(value)
        && shape::wordiness(value) < 50
        && value.iter().all(|&byte| shape::is_base64(byte) || byte == b'=')
}

fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_') && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn has_symbol(value: &[u8]) -> bool {
    value.iter().any(|byte| b"!@#$%^&*".contains(byte))
}

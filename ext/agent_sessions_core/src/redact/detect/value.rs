//! Whether the value given to a secret-looking name is a secret, rather than code or a stand-in.

use super::name::Hint;
use super::{after, contains, leading, listed, shape};

/// What sample configurations and tests make their passwords of.
const STOCK_WORDS: &str = "password passwd pass passphrase pwd pw secret secrets token key api apikey \
    access refresh auth client user username admin root guest default postgres postgresql mysql redis \
    mongo db database my the a some test testing dev development local localhost new old current valid \
    wrong bad tiger anonymous foo bar baz abc xyz xxx string value none null nil true false undefined empty super \
    mypassword mypass mysecret mysecretpassword testpass testpassword yourpassword jwt session app is not";
const TEMPLATE_MARKS: [&str; 8] = ["${", "$(", "{{", "#{", "%(", "%{", "<%", "://"];

/// How a value was written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `NAME=value` in capitals: configuration, where a bare word is text.
    Environment,
    /// In quotes or an XML element.
    Quoted,
    /// Without quotes, so it could be YAML or a variable.
    Bare,
    /// After a space or a comma, where most of what follows a name is not its value.
    Loose,
}

pub fn is_secret(value: &[u8], hint: Hint, form: Form) -> bool {
    let shortest = match (hint, form) {
        (Hint::Key | Hint::Bearer, _) => 16,
        (Hint::Password, Form::Loose) => 8,
        (_, Form::Loose) => 16,
        (Hint::Password, _) => 6,
        _ => 8,
    };
    if value.len() < shortest || is_stand_in(value) || is_path(value) || is_stock(value) || is_measure(value) {
        return false;
    }
    if matches!(form, Form::Bare | Form::Loose) && is_code(value) {
        return false;
    }
    let is_text = value.iter().any(|byte| *byte == b' ' || !byte.is_ascii());
    match hint {
        Hint::Password if is_text => form != Form::Loose && is_passphrase(value, form),
        _ if is_text => false,
        Hint::Password => is_password(value, form),
        Hint::Secret if form == Form::Environment => is_password(value, form) && !is_constant(value),
        Hint::Secret => is_key(value) || (form == Form::Quoted && value.len() >= 12 && is_chosen(value)),
        Hint::Token | Hint::Key if form == Form::Environment => is_key(value),
        Hint::Token => is_key(value) && value.len() >= 12 && !shape::is_uuid(value),
        Hint::Key => is_key(value) && value.len() >= 24 && is_plain_key(value),
        Hint::Authorization | Hint::Bearer => is_key(value),
    }
}

/// Whether `value` refers to a secret or marks where one would go.
pub fn is_stand_in(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let identifier = leading(name, usize::MAX, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let whole = !after(name, identifier.len()).iter().any(|byte| b"@!#^&*".contains(byte));
        whole && !(has_digit(identifier) && shape::is_mixed_case(identifier))
    };
    let marked = match value {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'_', b'_', .., b'_', b'_'] | [b'$', b'2', _, b'$', ..] => true,
        [b'$' | b'%', name @ ..] => is_variable(name),
        _ => false,
    };
    let is_format = value.split(|&byte| byte == b'{').skip(1).any(|rest| {
        let field = leading(rest, usize::MAX, is_identifier);
        rest.get(field.len()) == Some(&b'}') && shape::wordiness(field) >= 60
    });
    marked || is_format || TEMPLATE_MARKS.iter().any(|mark| contains(value, mark)) || shape::is_placeholder(value)
}

/// Whether `value` is made only of words such as `my`, `test` and `password`.
pub fn is_stock(value: &[u8]) -> bool {
    let stock = |word: &[u8]| listed(STOCK_WORDS, word);
    let is_counting = |word: &[u8]| b"1234567890".starts_with(word);
    let is_plain = value.iter().all(|&byte| is_identifier(byte) || byte == b'-');
    shape::words(value).all(|word| stock(word) || (is_plain && is_counting(word)))
}

fn is_password(value: &[u8], form: Form) -> bool {
    let about_secrets = shape::words(value).any(|word| listed("password passwd secret token key", word));
    let is_phrase = !about_secrets && !is_constant(value) && !value.contains(&b'.');
    match form {
        Form::Environment => has_digit(value) || has_symbol(value) || (is_phrase && value.len() >= 8),
        Form::Quoted => is_chosen(value) || is_key(value) || (is_phrase && value.len() >= 16),
        Form::Bare => {
            let dashes = value.iter().filter(|&&byte| byte == b'-').count();
            is_chosen(value) || is_key(value) || (is_phrase && dashes >= 2)
        }
        Form::Loose => is_chosen(value) && has_digit(value),
    }
}

/// With spaces or accents, a value is nearly always a label or a message.
fn is_passphrase(value: &[u8], form: Form) -> bool {
    if value.contains(&b' ') {
        form == Form::Environment && !contains(value, "password")
    } else {
        has_digit(value) && value.iter().filter(|byte| byte.is_ascii()).count() * 2 > value.len()
    }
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

/// Whether a value without quotes reads as an expression or a variable.
fn is_code(value: &[u8]) -> bool {
    let has_syntax = value.iter().any(|byte| b"()[]{},".contains(byte));
    if has_syntax && (shape::wordiness(value) >= 60 || value.starts_with(b"{") || value.starts_with(b"!0,")) {
        return true;
    }
    let value = after(value, leading(value, 2, |byte| b"@&*:!(-+[{".contains(&byte)).len());
    let name = leading(value, usize::MAX, is_identifier);
    let is_word = shape::wordiness(name) >= 50 || name.len() <= 3;
    match after(value, name.len()) {
        _ if name.first().is_none_or(u8::is_ascii_digit) => false,
        [] => {
            let about_secrets = shape::words(name).any(|word| listed("password pass pwd secret token key hash", word));
            let is_type = listed(
                "str string text bytes uint int array vec char utf base sha",
                leading(name, 8, |byte| byte.is_ascii_alphabetic()),
            );
            is_word && (about_secrets || is_type || !has_digit(name))
        }
        [b'(' | b'[' | b'<' | b'{' | b'.' | b',' | b')' | b';' | b'=' | b'|', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'?' | b'!' | b'&', b'.' | b'(' | b'[', ..] => is_word && (name.len() > 3 || shape::wordiness(value) >= 50),
        [b'?' | b'!' | b':' | b'*'] => !has_digit(name),
        _ => false,
    }
}

fn is_path(value: &[u8]) -> bool {
    let rooted = matches!(
        value,
        [b'/' | b'^' | b'\\', ..]
            | [b'.' | b'~', b'/', ..]
            | [b'.', b'.', b'/', ..]
            | [_, b':', b'\\' | b'/' | b'\t' | b'\n' | b'\r', ..]
    );
    let is_random = shape::is_mixed_case(value) && shape::wordiness(value) < 50;
    (rooted || value.contains(&b'/')) && !is_random && (rooted || shape::wordiness(value) >= 66)
}

/// Whether `value` is a version, a date, a duration or a number in some notation.
fn is_measure(value: &[u8]) -> bool {
    let is_version = value.iter().filter(|&&byte| byte == b'.').count() >= 2
        && leading(value, 4, |byte| !byte.is_ascii_digit()).len() < 3
        && leading(value, 6, |byte| byte != b'.').len() < 6;
    let is_date = matches!(value, [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', ..]);
    is_version || is_date || (value.starts_with(b"0x") && value.len() <= 42)
}

fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_') && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

fn has_symbol(value: &[u8]) -> bool {
    value.iter().any(|byte| b"!@#$%^&*".contains(byte))
}

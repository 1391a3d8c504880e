//! Whether the value given to a secret-looking name is a secret, rather than code or a stand-in.

use super::name::Hint;
use super::{after, before, contains, extent, leading, listed, shape};

pub const SHORTEST: usize = 6;
/// A value is judged by this much of its start.
pub const LONGEST_SAMPLE: usize = 1024;

/// What sample configurations and tests make their passwords of.
const STOCK_WORDS: &str = "password passwd pass passphrase pwd pw secret secrets token key api apikey \
    access refresh auth client user username admin root guest default postgres postgresql mysql redis \
    mongo db database my the a some test testing dev development local localhost new old current valid \
    wrong bad tiger anonymous foo bar baz abc xyz xxx string value none null nil true false undefined empty super \
    mypassword mypass mysecret mysecretpassword testpass testpassword yourpassword jwt session app is not";
const TEMPLATE_MARKS: [&str; 7] = ["${", "$(", "{{", "#{", "%(", "%{", "<%"];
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

/// Whether `value` refers to a secret or marks where one would go.
pub fn is_stand_in(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let identifier = leading(name, usize::MAX, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let whole = !after(name, identifier.len()).iter().any(|byte| b"@!#^&*".contains(byte));
        whole && !(has_digit(identifier) && shape::is_mixed_case(identifier))
    };
    let marked = match value {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'_', b'_', .., b'_', b'_'] => true,
        [b'$' | b'%', name @ ..] => is_variable(name),
        _ => false,
    };
    let is_format = value.split(|&byte| byte == b'{').skip(1).any(|rest| {
        let field = leading(rest, usize::MAX, is_identifier);
        rest.get(field.len()) == Some(&b'}') && shape::wordiness(field) >= 60
    });
    // A generated password has any two symbols side by side sooner or later.
    let is_template = || is_format || marked || TEMPLATE_MARKS.iter().any(|mark| contains(value, mark));
    let is_hash = matches!(value, [b'$', b'2', _, b'$', ..] | [b'$', b'1' | b'5' | b'6' | b'y', b'$', ..]);
    let is_generated = |symbols| value.len() >= 16 && shape::wordiness(value) < 50 && symbol_kinds(value) >= symbols;
    let starts_with_field = TEMPLATE_MARKS.iter().filter_map(|mark| value.strip_prefix(mark.as_bytes())).any(|rest| {
        let field = leading(rest, 32, is_identifier);
        field.len() >= 3 && shape::wordiness(field) >= 60
    });
    let is_pattern = value.contains(&b'[') && (contains(value, "a-z") || contains(value, "0-9"));
    is_hash
        || is_pattern
        || starts_with_field
        || contains(value, "://")
        || (is_template() && !is_generated(3))
        || (shape::is_placeholder(value) && !is_generated(5))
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

/// Letters alone that make no words.
fn is_gibberish(value: &[u8]) -> bool {
    value.len() >= 10 && value.iter().all(u8::is_ascii_alphabetic) && shape::wordiness(value) < 78
}

fn is_jumble(value: &[u8]) -> bool {
    value.len() >= 40
        && value.is_ascii()
        && symbol_kinds(value) >= 6
        && shape::is_mixed_case(value)
        && shape::wordiness(value) < 50
}

/// How many different symbols `value` has.
fn symbol_kinds(value: &[u8]) -> u32 {
    value.iter().filter(|byte| byte.is_ascii_punctuation()).fold(0u128, |seen, byte| seen | 1 << byte).count_ones()
}

/// Whether `value` begins with a word and has only the symbols of calls and paths.
fn is_expression(value: &[u8]) -> bool {
    let is_syntax = |&byte: &u8| is_identifier(byte) || b".:([,&".contains(&byte);
    let name = leading(value, usize::MAX, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    value.iter().all(is_syntax) && name.len() >= 3 && shape::wordiness(name) >= 66 && shape::wordiness(value) >= 40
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
            is_word && (about_secrets || is_type || !(has_digit(name) || is_gibberish(name)))
        }
        [b'='] | [b'=', b'='] => false,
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
    let is_random = (shape::is_mixed_case(value)
        || symbol_kinds(value) >= 4 && value.len() >= 32 && !value.contains(&b'['))
        && shape::wordiness(value) < 50;
    (rooted || value.contains(&b'/')) && !is_random && (rooted || shape::wordiness(value) >= 66)
}

/// Whether `value` is a version, a date, a duration or a number in some notation.
fn is_measure(value: &[u8]) -> bool {
    let is_version = value.iter().filter(|&&byte| byte == b'.').count() >= 2
        && leading(value, 4, |byte| !byte.is_ascii_digit()).len() < 3
        && leading(value, 6, |byte| byte != b'.').len() < 6;
    let is_date = matches!(value, [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', ..]);
    let is_number = |digits: &[u8]| digits.len() <= 40 && !shape::words(digits).any(is_beyond_hex);
    is_version || is_date || value.strip_prefix(b"0x").is_some_and(is_number)
}

fn is_beyond_hex(word: &[u8]) -> bool {
    word.iter().any(|byte| !byte.is_ascii_hexdigit() && !b"uUlLi".contains(byte))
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

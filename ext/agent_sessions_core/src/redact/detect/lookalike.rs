//! What stands where a secret would and is none: references, placeholders, code, paths and numbers.

use super::shape::{self, has_digit, is_gibberish, is_identifier, symbol_kinds};
use super::{after, contains, leading, listed};

/// What sample configurations and tests make their passwords of.
const STOCK_WORDS: &str = "password passwd pass passphrase pwd pw secret secrets token key api apikey \
    access refresh auth client user username admin root guest default postgres postgresql mysql redis \
    mongo db database my the a some test testing dev development local localhost new old current valid \
    wrong bad tiger anonymous foo bar baz abc xyz xxx string value none null nil true false undefined empty super \
    mypassword mypass mysecret mysecretpassword testpass testpassword yourpassword jwt session app is not";
const TEMPLATE_MARKS: [&str; 7] = ["${", "$(", "{{", "#{", "%(", "%{", "<%"];

/// Whether `value` refers to a secret or marks where one would go.
pub fn is_stand_in(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let identifier = leading(name, usize::MAX, is_identifier);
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
        || (is_template() && !is_generated(if marked { 3 } else { 1 }))
        || (shape::is_placeholder(value) && !is_generated(5))
}

/// Whether `value` is made only of words such as `my`, `test` and `password`.
pub fn is_stock(value: &[u8]) -> bool {
    let stock = |word: &[u8]| listed(STOCK_WORDS, word);
    let is_counting = |word: &[u8]| b"1234567890".starts_with(word);
    let is_plain = value.iter().all(|&byte| is_identifier(byte) || byte == b'-');
    shape::words(value).all(|word| stock(word) || (is_plain && is_counting(word)))
}

/// Whether `value` begins with a word and has only the symbols of calls and paths.
pub fn is_expression(value: &[u8]) -> bool {
    let is_syntax = |&byte: &u8| is_identifier(byte) || b".:([,&".contains(&byte);
    let name = leading(value, usize::MAX, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    value.iter().all(is_syntax) && name.len() >= 3 && shape::wordiness(name) >= 66 && shape::wordiness(value) >= 40
}

/// Whether a value without quotes reads as an expression or a variable.
pub fn is_code(value: &[u8]) -> bool {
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

pub fn is_path(value: &[u8]) -> bool {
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
pub fn is_measure(value: &[u8]) -> bool {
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

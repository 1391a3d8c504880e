//! Tells generated strings from words, identifiers, placeholders and encoded data.

use std::ops::Range;

use super::{after, before, contains, leading, listed, trailing};

/// For each letter, those that commonly follow it in English and in identifiers. They make up
/// 96% of the letter pairs in words and 40% of random ones.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvy",
    "aceilorsuy",
    "acehiklorstu",
    "adeilorsu",
    "abcdefgilmnopqrstvwxy",
    "aefilortu",
    "aehilnorsu",
    "aeiort",
    "abcdefglmnoprstvxz",
    "e",
    "eis",
    "adeilopstuy",
    "abeimopsu",
    "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvw",
    "aehiloprstuy",
    "u",
    "acdefgiklmnoprstuvy",
    "acefhiklopstuwy",
    "acdehilmoprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinor",
    "aceipt",
    "inopst",
    "e",
];

/// Too long to occur in a generated string by chance.
const PLACEHOLDER_TEXT: [&str; 11] = [
    "example",
    "placeholder",
    "redacted",
    "changeme",
    "change_me",
    "change-me",
    "replaceme",
    "xxxxxx",
    "***",
    "...",
    "…",
];
const PLACEHOLDER_WORDS: &str =
    "your here dummy fake mock sample replace insert todo invalid required optional masked hidden";

/// The percentage of neighbouring characters that would be neighbours in a word.
pub fn wordiness(text: &[u8]) -> usize {
    let (mut pairs, mut natural) = (0, 0);
    for (index, pair) in text.windows(2).enumerate() {
        let &[first, second] = pair else { continue };
        let hump = first.is_ascii_lowercase() && second.is_ascii_uppercase();
        let starts_word = || leading(after(text, index + 2), 2, |byte| byte.is_ascii_lowercase()).len() == 2;
        if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() && !(hump && starts_word()) {
            pairs += 1;
            natural += usize::from(!hump && follows(first, second));
        }
    }
    (natural * 100).checked_div(pairs).unwrap_or(100)
}

/// [`FOLLOWERS`] with a bit for each letter.
const FOLLOWER_BITS: [u32; 26] = {
    let (mut bits, mut letter) = ([0; 26], 0);
    while letter < bits.len() {
        let mut followers = FOLLOWERS[letter].as_bytes();
        while let [next, rest @ ..] = followers {
            bits[letter] |= 1 << (*next - b'a');
            followers = rest;
        }
        letter += 1;
    }
    bits
};

fn follows(first: u8, second: u8) -> bool {
    let index = |byte: u8| byte.to_ascii_lowercase().wrapping_sub(b'a');
    let followers = FOLLOWER_BITS.get(usize::from(index(first))).copied().unwrap_or(0);
    second.is_ascii_alphabetic() && followers >> index(second) & 1 == 1
}

/// Whether `text` is random enough to be a key on the strength of a name or a prefix.
pub fn is_generated(text: &[u8]) -> bool {
    let has_digit = has_digit(text);
    let longest = pieces(text).map(<[u8]>::len).max().unwrap_or(0);
    let solid = longest >= 12 || longest == text.len() || (has_digit && is_mixed_case(text));
    solid && wordiness(text) < if has_digit { 66 } else { 60 }
}

/// Whether `text` has the jumble of letters, digits and symbols that a password manager makes.
pub fn is_scrambled(text: &[u8]) -> bool {
    let has_rare_symbol = text.iter().skip(1).any(|byte| b"@#%^".contains(byte));
    text.len() >= 10
        && has_digit(text)
        && text.iter().any(u8::is_ascii_alphabetic)
        && (has_rare_symbol || is_mixed_case(text))
        && wordiness(text) < if has_rare_symbol { 66 } else { 50 }
}

pub fn is_mixed_case(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_lowercase) && text.iter().any(u8::is_ascii_uppercase)
}

/// Whether `text` stands in for a secret, as in documentation or masked output.
pub fn is_placeholder(text: &[u8]) -> bool {
    let marked = |word| listed(PLACEHOLDER_WORDS, word);
    PLACEHOLDER_TEXT.iter().any(|marker| contains(text, marker))
        || pieces(text).any(marked)
        || (wordiness(text) >= 66 && words(text).any(marked))
        || text.ends_with(&[b'0'; 12]) && trailing(text, usize::MAX, |byte| byte == b'0').len() * 2 > text.len()
}

/// Letters alone that make no words.
pub fn is_gibberish(value: &[u8]) -> bool {
    value.len() >= 10 && value.iter().all(u8::is_ascii_alphabetic) && wordiness(value) < 78
}

/// How many different symbols `value` has.
pub fn symbol_kinds(value: &[u8]) -> u32 {
    value.iter().filter(|byte| byte.is_ascii_punctuation()).fold(0u128, |seen, byte| seen | 1 << byte).count_ones()
}

pub fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

pub fn is_uuid(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && text.iter().all(|&byte| byte == b'-' || byte.is_ascii_hexdigit())
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// Whether `range` is a slice of longer encoded data, where any prefix turns up sooner or later.
pub fn is_inside_blob(text: &[u8], range: &Range<usize>) -> bool {
    let encoded = |side: &[u8]| {
        let capitals = side.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        side.len() >= 24 && capitals * 6 > side.len() && wordiness(side) < 55
    };
    encoded(trailing(before(text, range.start), 64, is_base64))
        || encoded(leading(after(text, range.end), 64, is_base64))
}

/// The runs of letters and digits in `text`.
fn pieces(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|piece| !piece.is_empty())
}

/// The words and numbers of an identifier in any case style.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    pieces(text).flat_map(|piece| {
        piece.chunk_by(|first, second| {
            first.is_ascii_digit() == second.is_ascii_digit()
                && !(first.is_ascii_lowercase() && second.is_ascii_uppercase())
        })
    })
}

//! What a backslash means in a string.

const EVEN_BITS: u64 = 0x5555_5555_5555_5555;

/// What a backslash and one more byte stand for, or 0.
const SHORT: [u8; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 8 {
        table[b"\"\\/bfnrt"[index] as usize] = b"\"\\/\x08\x0c\n\r\t"[index];
        index += 1;
    }
    table
};

/// The bytes of a block that follow an odd run of backslashes. `carry` is whether the first does,
/// and is left telling the same of the next block.
#[inline(always)]
pub fn targets(backslashes: u64, carry: &mut bool) -> u64 {
    let backslashes = backslashes & !u64::from(*carry);
    let follows = backslashes << 1 | u64::from(*carry);
    let odd_starts = backslashes & !EVEN_BITS & !follows;
    // The sum carries through each run that starts on an odd bit, leaving those that start on an even one.
    let even_runs;
    (even_runs, *carry) = odd_starts.overflowing_add(backslashes);
    (EVEN_BITS ^ (even_runs << 1)) & follows
}

/// Whether the text at `at` may follow a backslash.
pub fn is_valid(text: &[u8], at: usize) -> bool {
    match text.get(at) {
        Some(b'u') => code_unit(text, at + 1).is_some(),
        Some(byte) => SHORT[usize::from(*byte)] != 0,
        None => false,
    }
}

/// The character that `text` opens by escaping, and the length of the escape.
/// Half a surrogate pair becomes U+FFFD, and a backslash that begins no escape stays.
#[inline]
pub fn decode(text: &[u8]) -> (char, usize) {
    let unit_at = |at: usize| (text.get(at..at + 2)? == b"\\u").then(|| code_unit(text, at + 2))?;
    let Some(unit) = unit_at(0) else {
        let short = text.get(1).map(|byte| SHORT[usize::from(*byte)]).filter(|byte| *byte != 0);
        return short.map_or(('\\', 1), |byte| (byte.into(), 2));
    };
    let (code, length) = match (0xd800..0xdc00).contains(&unit).then(|| unit_at(6)).flatten() {
        Some(low @ 0xdc00..0xe000) => (0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00), 12),
        _ => (unit, 6),
    };
    (char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), length)
}

fn code_unit(text: &[u8], at: usize) -> Option<u32> {
    text.get(at..at + 4)?.iter().try_fold(0, |unit, byte| Some(unit << 4 | char::from(*byte).to_digit(16)?))
}

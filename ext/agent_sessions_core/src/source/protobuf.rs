//! As much of the protobuf wire format as it takes to follow references, with no schema.

/// The length-delimited fields with number `tag`, in order. Stops where the bytes stop making sense.
pub fn fields(message: &[u8], tag: u64) -> impl Iterator<Item = &[u8]> {
    let mut rest = message;
    std::iter::from_fn(move || {
        loop {
            let key = varint(&mut rest)?;
            let length = match key & 7 {
                0 => varint(&mut rest).map(|_| 0)?,
                1 => 8,
                2 => usize::try_from(varint(&mut rest)?).ok()?,
                5 => 4,
                _ => return None,
            };
            let value = rest.split_off(..length)?;
            if (key >> 3, key & 7) == (tag, 2) {
                return Some(value);
            }
        }
    })
    .fuse()
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn skips_other_fields_and_stops_at_a_length_past_the_end() {
        let message = b"\x0a\x01a\x10\xff\x01\x12\x01x\x1d\0\0\0\0\x0a\x02bc\x0a\x09d";
        assert_eq!(super::fields(message, 1).collect::<Vec<_>>(), [&b"a"[..], b"bc"]);
    }
}

//! JSON as `JSON.parse` would give it.

use std::cell::Cell;
use std::ffi::c_long;
use std::hash::BuildHasher;

use agent_sessions_core::json::{Json, Kind, Parser};
use agent_sessions_core::limits::MAX_NESTING;
use rb_sys::VALUE;

use super::objects::{Builder, NIL};

/// Keys and values that are put into a Hash in one call. Small, because this is in every frame of a recursion.
const CHUNK: usize = 32;
/// A `raw` that was put together from records holds them a few levels down.
const WRAPPING_LEVELS: usize = 4;

/// What was allocated for a larger record is not kept for the next.
const MAX_REUSED_BYTES: usize = 64 * 1024;
const MAX_KEPT_KEY_BYTES: usize = 32;
const PROBES: usize = 4;

/// Keys as the log spells them, with their frozen Strings. A slot is filled once, so the table stays small.
#[expect(clippy::disallowed_types, reason = "only the thread that holds the GVL fills it, so none ever waits")]
static KEYS: [std::sync::OnceLock<(Box<str>, VALUE)>; 1024] = [const { std::sync::OnceLock::new() }; 1024];

impl Builder<'_> {
    /// The value under `keys` in JSON that the core has checked or written.
    pub fn parsed(&self, text: &str, keys: &[&str]) -> VALUE {
        thread_local!(static SPARE: Cell<Option<(Parser, Vec<u8>)>> = const { Cell::new(None) });
        let (mut parser, buffer) =
            SPARE.take().unwrap_or_else(|| (Parser::with_max_nesting(MAX_NESTING + WRAPPING_LEVELS), Vec::new()));
        self.buffer.replace(buffer);
        let value = parser.parse(text).map_or(NIL, |json| self.json(json.dig(keys)));
        if text.len() <= MAX_REUSED_BYTES {
            SPARE.set(Some((parser, self.buffer.take())));
        }
        value
    }

    pub fn json(&self, json: Json) -> VALUE {
        match json.kind() {
            Kind::Absent | Kind::Null => NIL,
            Kind::True | Kind::False => self.boolean(json.is_true()),
            Kind::Integer => {
                json.integer().map_or_else(|| self.big_integer(json.source()), |value| self.integer(value))
            }
            Kind::Float => json.number().map_or(NIL, |value| self.float(value)),
            Kind::String => self.string(json.bytes_in(&mut self.buffer.borrow_mut())),
            Kind::Array => self.array(json.items(), |item| self.json(item)),
            Kind::Object => self.hash(json),
        }
    }

    /// Interning a key takes longer than the rest of its member, and a log has few keys, so short ones are kept.
    #[inline]
    fn key(&self, key: Json) -> VALUE {
        let intern = || {
            let text = key.str_or_empty();
            // SAFETY: Ruby copies `len` bytes from a live string.
            unsafe {
                rb_sys::rb_enc_interned_str(text.as_ptr().cast(), text.len() as c_long, rb_sys::rb_utf8_encoding())
            }
        };
        let source = key.source();
        let start = foldhash::fast::FixedState::default().hash_one(source.as_bytes()) as usize;
        for slot in (0..PROBES).map(|probe| &KEYS[start.wrapping_add(probe) % KEYS.len()]) {
            match slot.get() {
                Some((known, string)) if **known == *source => return *string,
                None if source.len() <= MAX_KEPT_KEY_BYTES => {
                    let string = intern();
                    // SAFETY: the string is live, and from now on it is neither collected nor moved.
                    unsafe { rb_sys::rb_gc_register_mark_object(string) };
                    slot.get_or_init(|| (source.into(), string));
                    return string;
                }
                _ => {}
            }
        }
        intern()
    }

    fn hash(&self, object: Json) -> VALUE {
        let (mut pairs, mut filled) = ([NIL; CHUNK], 0);
        // SAFETY: the Hash and the pairs are on the stack, and `filled` of the pairs are set when Ruby reads them.
        unsafe {
            let hash = rb_sys::rb_hash_new_capa(object.members().count() as c_long);
            for (key, value) in object.members() {
                pairs[filled] = self.key(key);
                pairs[filled + 1] = self.json(value);
                filled += 2;
                if filled == CHUNK {
                    rb_sys::rb_hash_bulk_insert(std::mem::take(&mut filled) as c_long, pairs.as_ptr(), hash);
                }
            }
            rb_sys::rb_hash_bulk_insert(filled as c_long, pairs.as_ptr(), hash);
            hash
        }
    }
}

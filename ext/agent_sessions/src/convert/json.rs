//! JSON as `JSON.parse` would give it.

use std::ffi::c_long;

use agent_sessions_core::limits::MAX_NESTING;
use agent_sessions_core::source::json::{Json, Kind, Parser};
use rb_sys::VALUE;

use super::objects::{Builder, NIL};

/// Keys and values that are put into a Hash in one call. Small, because this is in every frame of a recursion.
const CHUNK: usize = 32;
/// A `raw` that was put together from records holds them a few levels down.
const WRAPPING_LEVELS: usize = 4;

impl Builder<'_> {
    /// The value under `keys` in JSON that the core has checked or written.
    pub fn parsed(&self, text: &str, keys: &[&str]) -> VALUE {
        let mut parser = Parser::with_max_nesting(MAX_NESTING + WRAPPING_LEVELS);
        parser.parse(text).map_or(NIL, |json| self.json(json.dig(keys)))
    }

    pub fn json(&self, json: Json) -> VALUE {
        match json.kind() {
            Kind::Absent | Kind::Null => NIL,
            Kind::True | Kind::False => self.boolean(json.is_true()),
            Kind::Integer => {
                json.integer().map_or_else(|| self.big_integer(json.source()), |value| self.integer(value))
            }
            Kind::Float => json.number().map_or(NIL, |value| self.float(value)),
            Kind::String => self.string(&*json.tag()),
            Kind::Array => self.array(json.items(), |item| self.json(item)),
            Kind::Object => self.hash(json),
        }
    }

    fn hash(&self, object: Json) -> VALUE {
        let (mut pairs, mut filled) = ([NIL; CHUNK], 0);
        // SAFETY: the Hash and the pairs are on the stack, and `filled` of the pairs are set when Ruby reads them.
        unsafe {
            let hash = rb_sys::rb_hash_new_capa(object.members().count() as c_long);
            for (key, value) in object.members() {
                let key = key.tag();
                pairs[filled] =
                    rb_sys::rb_enc_interned_str(key.as_ptr().cast(), key.len() as c_long, rb_sys::rb_utf8_encoding());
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

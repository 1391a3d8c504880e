//! Making Ruby objects through the C API, without the cost of guarding each call.

use std::cell::{OnceCell, RefCell};
use std::ffi::{CString, c_long};

use agent_sessions_core::model::{Cost, Count, LocalZone, Timestamp, Usage, Zone};
use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue, protect};
use magnus::value::{Lazy, LazyId};
use magnus::{Error, RClass, Ruby, Value};
use rb_sys::VALUE;

use crate::{classes, os};

pub const NIL: VALUE = rb_sys::Qnil as VALUE;

/// What `rb_time_timespec_new` takes in place of an offset.
const LOCAL: i32 = i32::MAX;
const UTC: i32 = i32::MAX - 1;

/// Makes objects. It exists only inside [`Builder::run`], with the GVL held and Ruby's exceptions caught,
/// which is what makes its calls safe. A `VALUE` must stay on the stack or in a Ruby object, where the GC finds it.
pub struct Builder<'a> {
    pub ruby: &'a Ruby,
    zone: OnceCell<LocalZone>,
    /// Where strings with escapes are decoded.
    pub(super) buffer: RefCell<Vec<u8>>,
}

impl<'a> Builder<'a> {
    pub fn run(ruby: &'a Ruby, build: impl FnOnce(&Self) -> VALUE) -> Result<Value, Error> {
        let value = protect(|| build(&Self { ruby, zone: OnceCell::new(), buffer: RefCell::default() }))?;
        // SAFETY: `build` made the value with our methods.
        Ok(unsafe { Value::from_raw(value) })
    }

    /// A UTF-8 String, which is valid unless the bytes came from a file name.
    #[inline]
    pub fn string(&self, text: impl AsRef<[u8]>) -> VALUE {
        let bytes = text.as_ref();
        // SAFETY: Ruby copies `len` bytes from a live slice.
        unsafe { rb_sys::rb_utf8_str_new(bytes.as_ptr().cast(), bytes.len() as c_long) }
    }

    #[inline]
    pub fn optional(&self, text: Option<impl AsRef<[u8]>>) -> VALUE {
        text.map_or(NIL, |text| self.string(text))
    }

    pub fn path(&self, path: &std::path::Path) -> VALUE {
        self.string(agent_sessions_core::os::spelled(path))
    }

    #[inline]
    pub fn symbol(&self, name: &LazyId) -> VALUE {
        // SAFETY: the ID has been interned.
        unsafe { rb_sys::rb_id2sym(self.id(name)) }
    }

    /// For a name of ours, never one from a log: such a Symbol is not collected.
    pub fn named(&self, name: &str) -> VALUE {
        self.ruby.sym_new(name).as_raw()
    }

    #[inline]
    fn id(&self, name: &LazyId) -> rb_sys::ID {
        LazyId::get_inner_with(name, self.ruby).as_raw()
    }

    pub fn boolean(&self, value: bool) -> VALUE {
        if value { rb_sys::Qtrue as VALUE } else { rb_sys::Qfalse as VALUE }
    }

    #[inline]
    pub fn integer(&self, value: i64) -> VALUE {
        self.ruby.integer_from_i64(value).as_raw()
    }

    pub fn size(&self, value: impl TryInto<i64>) -> VALUE {
        self.integer(value.try_into().unwrap_or(i64::MAX))
    }

    pub fn optional_size(&self, value: Option<usize>) -> VALUE {
        value.map_or(NIL, |value| self.size(value))
    }

    /// From decimal digits, of any number.
    pub fn big_integer(&self, digits: &str) -> VALUE {
        // SAFETY: the string is NUL-terminated and outlives the call.
        CString::new(digits).map_or(NIL, |digits| unsafe { rb_sys::rb_cstr2inum(digits.as_ptr(), 10) })
    }

    pub fn float(&self, value: f64) -> VALUE {
        self.ruby.float_from_f64(value).as_raw()
    }

    #[inline]
    pub fn array<T>(&self, items: impl IntoIterator<Item = T>, mut make: impl FnMut(T) -> VALUE) -> VALUE {
        let items = items.into_iter();
        // SAFETY: the array is new and stays on our stack while each item is made and pushed.
        unsafe {
            let array = rb_sys::rb_ary_new_capa(items.size_hint().0 as c_long);
            for item in items {
                rb_sys::rb_ary_push(array, make(item));
            }
            array
        }
    }

    #[inline]
    pub fn tuple<const N: usize>(&self, values: [VALUE; N]) -> VALUE {
        // SAFETY: Ruby copies `N` values from the stack.
        unsafe { rb_sys::rb_ary_new_from_values(N as c_long, values.as_ptr()) }
    }

    /// A Hash with Symbol keys.
    pub fn record<const N: usize>(&self, members: [(&str, VALUE); N]) -> VALUE {
        let hash = self.ruby.hash_new().as_raw();
        for (key, value) in &members {
            // SAFETY: the Hash is new, and `members` is on the stack.
            unsafe { rb_sys::rb_hash_aset(hash, self.named(key), *value) };
        }
        hash
    }

    /// An instance whose `initialize` has not run, which would take ten times as long.
    #[inline]
    pub fn allocate(&self, class: &Lazy<RClass>) -> VALUE {
        // SAFETY: the classes are kept from collection and have allocators.
        unsafe { rb_sys::rb_obj_alloc(self.ruby.get_inner(class).as_raw()) }
    }

    /// An instance of a `Data` class, not yet frozen. Members start as `nil`.
    #[inline]
    pub fn data<const N: usize>(&self, class: &Lazy<RClass>, members: [VALUE; N]) -> VALUE {
        let object = self.allocate(class);
        for (index, member) in members.iter().enumerate().filter(|(_, member)| **member != NIL) {
            // SAFETY: the object is a struct; an index out of range would raise.
            unsafe { rb_sys::rb_struct_aset(object, self.integer(index as i64), *member) };
        }
        object
    }

    #[inline]
    pub fn set(&self, object: VALUE, variable: &LazyId, value: VALUE) {
        // SAFETY: both are live objects; a frozen one would raise.
        unsafe { rb_sys::rb_ivar_set(object, self.id(variable), value) };
    }

    #[inline]
    pub fn frozen(&self, object: VALUE) -> VALUE {
        // SAFETY: any live object can be frozen.
        unsafe { rb_sys::rb_obj_freeze(object) }
    }

    #[inline]
    pub fn time(&self, time: Option<Timestamp>) -> VALUE {
        let Some(time) = time else { return NIL };
        let (time, offset) = match time.zone {
            Zone::Utc => (time, UTC),
            Zone::Fixed(seconds) => (time, seconds),
            Zone::Local => (time, LOCAL),
            Zone::Unstated => {
                (time.in_zone(*self.zone.get_or_init(|| os::local_zone(self.ruby).unwrap_or(LocalZone::UTC))), LOCAL)
            }
        };
        // SAFETY: a timespec is plain numbers. Ruby copies it, and an offset out of range would raise.
        unsafe {
            // On 32-bit musl it has a field of padding, which a literal could not name on other systems.
            let mut instant = std::mem::zeroed::<rb_sys::timespec>();
            (instant.tv_sec, instant.tv_nsec) = (time.seconds as _, time.nanos as _);
            rb_sys::rb_time_timespec_new(&raw const instant, offset)
        }
    }

    pub fn usage(&self, usage: Option<&Usage>) -> VALUE {
        let Some(usage) = usage else { return NIL };
        let [input, output, cache_read, cache_creation, reasoning] = usage.counts().map(|count| match count {
            None => NIL,
            Some(Count::Small(count)) => self.integer(*count),
            Some(big) => self.big_integer(&big.to_string()),
        });
        let cost = match usage.cost {
            None => NIL,
            Some(Cost::Whole(cost)) => self.integer(cost),
            Some(Cost::Fraction(cost)) => self.float(cost),
        };
        self.frozen(self.data(&classes::USAGE, [input, output, cache_read, cache_creation, reasoning, cost]))
    }
}

//! The Ruby classes that the binding makes instances of. The shim defines them before it loads us.

use magnus::value::Lazy;
use magnus::{ExceptionClass, Module, RClass, RModule, Ruby, TryConvert};

pub static MESSAGE: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Message"));
pub static PART: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Part"));
pub static USAGE: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Usage"));
pub static COMPACTION: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Compaction"));
pub static DIAGNOSTIC: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Diagnostic"));
pub static SESSION: Lazy<RClass> = Lazy::new(|ruby| constant(ruby, "Session"));

pub fn sessions(ruby: &Ruby) -> RModule {
    ruby.class_object()
        .const_get::<_, RModule>("Agent")
        .and_then(|agent| agent.const_get("Sessions"))
        .expect("require \"agent_sessions\" first")
}

fn constant<T: TryConvert>(ruby: &Ruby, name: &str) -> T {
    sessions(ruby).const_get(name).expect("require \"agent_sessions\" first")
}

pub fn error(ruby: &Ruby, name: &str) -> ExceptionClass {
    constant(ruby, name)
}

/// Looks each class up now, so that no Ruby code has to run in the middle of a conversion.
pub fn load(ruby: &Ruby) {
    [&MESSAGE, &PART, &USAGE, &COMPACTION, &DIAGNOSTIC, &SESSION]
        .into_iter()
        .for_each(|class| Lazy::force(class, ruby));
}

//! The part of the binding that differs by operating system.

use agent_sessions_core::model::{LocalZone, Timestamp, Zone};
use magnus::{Error, Ruby};

/// Makes `fork` wait for the work that runs without the GVL.
pub fn guard_fork() {
    #[cfg(unix)]
    {
        use agent_sessions_core::runtime::fork;
        // SAFETY: the handler that runs in the child touches only atomics, and Ruby never unloads an extension.
        unsafe { libc::pthread_atfork(Some(fork::prepare), Some(fork::in_parent), Some(fork::in_child)) };
    }
}

/// The zone that Ruby's own `Time` uses, which is the C library's reading of `TZ`.
pub fn local_zone(ruby: &Ruby) -> Result<LocalZone, Error> {
    // Asking Ruby for an offset has it tell the C library of any change to `TZ`.
    ruby.time_new(0, 0)?.utc_offset();
    Ok(LocalZone(|seconds| utc_offset(seconds).unwrap_or(0)))
}

fn utc_offset(seconds: i64) -> Option<i64> {
    let instant = seconds as _;
    // SAFETY: `tm` is plain numbers and at most a pointer, for which zero is valid, and both arguments are live.
    let clock = unsafe {
        let mut clock = std::mem::zeroed::<libc::tm>();
        #[cfg(unix)]
        let is_known = !libc::localtime_r(&raw const instant, &raw mut clock).is_null();
        #[cfg(windows)]
        let is_known = libc::localtime_s(&raw mut clock, &raw const instant) == 0;
        is_known.then_some(clock)?
    };
    let fields = [clock.tm_year + 1900, clock.tm_mon + 1, clock.tm_mday, clock.tm_hour, clock.tm_min, clock.tm_sec];
    Some(Timestamp::from_fields(fields.map(|field| field as u32), Zone::Utc)?.seconds - seconds)
}

//! Each agent's records. The first two bytes pick a file or a database cell of a sample home, and the rest replace it.

#![no_main]

use agent_sessions_fuzz::read_everything;
use agent_sessions_fuzz::samples::SLOTS;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((number, bytes)) = input.split_first_chunk() else { return };
    let slot = &SLOTS[usize::from(u16::from_le_bytes(*number)) % SLOTS.len()];
    slot.put(bytes);
    read_everything(&slot.agent, &slot.home);
    slot.put(&slot.original);
});

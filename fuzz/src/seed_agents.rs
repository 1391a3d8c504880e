//! Fills the corpus of the `agents` target with what the samples have in each of its slots.

use std::fs;
use std::path::Path;

use agent_sessions_fuzz::samples::SLOTS;

/// A short input is mutated to more effect, so a log gives its first line with each few of the others.
const LINES_IN_A_SEED: usize = 4;
const LONGEST_LINE: usize = 6000;

fn main() -> std::io::Result<()> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/agents");
    fs::create_dir_all(&corpus)?;
    for (number, slot) in (0u16..).zip(SLOTS.iter()) {
        let lines = Vec::from_iter(
            slot.original.split_inclusive(|byte| *byte == b'\n').filter(|line| line.len() < LONGEST_LINE),
        );
        let seeds = if slot.original.starts_with(b"{\"") && lines.len() > 1 {
            lines[1..].chunks(LINES_IN_A_SEED).map(|some| [lines[0], &some.concat()].concat()).collect()
        } else {
            vec![slot.original.clone()]
        };
        for (place, seed) in seeds.iter().enumerate() {
            fs::write(
                corpus.join(format!("{}-{number}-{place}", slot.agent)),
                [&number.to_le_bytes(), &seed[..]].concat(),
            )?;
        }
    }
    Ok(())
}

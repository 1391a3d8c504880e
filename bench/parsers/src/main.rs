//! Our JSON parser against three crates, on the lines of the logs that are named.
//!
//! Each checks the whole line, and takes what a reader takes: the type and the time, the output tokens, and the text
//! of each block or of a tool's output, decoded. The sum of those must be the same for all.

use std::time::Instant;

use agent_sessions_core::json::{Json, Parser};
use jiter::{Jiter, JiterError, Peek};
use simd_json::prelude::*;
use sonic_rs::{JsonContainerTrait, JsonValueTrait};

const ROUNDS: usize = 7;

fn ours(parser: &mut Parser, line: &str) -> Option<usize> {
    let size = |value: Json| value.as_str().map_or(0, |text| text.len());
    let [kind, time, message, payload] = parser.parse(line).ok()?.pick(["type", "timestamp", "message", "payload"]);
    let [content, output, usage] = message.or(payload).pick(["content", "output", "usage"]);
    let blocks: usize = content.items().flat_map(|block| block.pick(["text", "content"])).map(size).sum();
    let tokens = usage.get("output_tokens").integer().unwrap_or(0) as usize;
    Some([kind, time, content, output].map(size).iter().sum::<usize>() + blocks + tokens)
}

fn sonic(line: &str) -> Option<usize> {
    let record: sonic_rs::Value = sonic_rs::from_str(line).ok()?;
    let size = |value: Option<&sonic_rs::Value>| value.and_then(|value| value.as_str()).map_or(0, str::len);
    let body = record.get("message").or(record.get("payload"));
    let [content, output, usage] = ["content", "output", "usage"].map(|key| body?.get(key));
    let blocks = content.and_then(|content| content.as_array()).into_iter().flat_map(|blocks| blocks.iter());
    let blocks: usize = blocks.map(|block| size(block.get("text")) + size(block.get("content"))).sum();
    let tokens = usage.and_then(|usage| usage.get("output_tokens")?.as_u64()).unwrap_or(0) as usize;
    Some(
        [record.get("type"), record.get("timestamp"), content, output].map(size).iter().sum::<usize>()
            + blocks
            + tokens,
    )
}

fn simd(buffers: &mut simd_json::Buffers, copy: &mut Vec<u8>, line: &str) -> Option<usize> {
    line.as_bytes().clone_into(copy);
    let tape = simd_json::to_tape_with_buffers(copy, buffers).ok()?;
    let size =
        |value: Option<simd_json::tape::Value>| value.and_then(|value| value.as_str().map(str::len)).unwrap_or(0);
    let record = tape.as_value();
    let body = record.get("message").or(record.get("payload"));
    let [content, output, usage] = ["content", "output", "usage"].map(|key| body?.get(key));
    let blocks = content.and_then(|content| content.as_array());
    let blocks: usize = blocks.iter().flatten().map(|block| size(block.get("text")) + size(block.get("content"))).sum();
    let tokens = usage.and_then(|usage| usage.get("output_tokens")?.as_u64()).unwrap_or(0) as usize;
    Some(
        [record.get("type"), record.get("timestamp"), content, output].map(size).iter().sum::<usize>()
            + blocks
            + tokens,
    )
}

/// An object that is `depth` levels down.
fn streamed(json: &mut Jiter, depth: usize) -> Result<usize, JiterError> {
    const KEYS: [&[&str]; 3] = [
        &["type", "timestamp", "message", "payload"],
        &["content", "output", "usage"],
        &["text", "content", "output_tokens"],
    ];
    let is_wanted = |key: &str| KEYS[depth].contains(&key);
    let (mut sum, mut member) = (0, json.next_object()?.map(is_wanted));
    while let Some(wanted) = member {
        match json.peek()? {
            Peek::String if wanted => sum += json.known_str()?.len(),
            Peek::Object if wanted && depth < 2 => sum += streamed(json, depth + 1)?,
            Peek::Array if wanted && depth == 1 => {
                let mut item = json.known_array()?;
                while item.is_some() {
                    sum += streamed(json, 2)?;
                    item = json.array_step()?;
                }
            }
            peek if wanted && peek.is_num() => sum += json.known_float(peek)? as usize,
            peek => json.known_skip(peek)?,
        }
        member = json.next_key()?.map(is_wanted);
    }
    Ok(sum)
}

fn main() -> std::io::Result<()> {
    let text = std::env::args().skip(1).map(std::fs::read_to_string).collect::<Result<String, _>>()?;
    let lines = Vec::from_iter(text.lines());
    let (mut parser, mut buffers, mut copy) = (Parser::default(), simd_json::Buffers::default(), Vec::new());
    type Job<'a> = (&'a str, &'a mut dyn FnMut(&str) -> Option<usize>);
    let mut jobs: [Job; 4] = [
        ("ours", &mut |line| ours(&mut parser, line)),
        ("sonic-rs", &mut sonic),
        ("simd-json", &mut |line| simd(&mut buffers, &mut copy, line)),
        ("jiter", &mut |line| streamed(&mut Jiter::new(line.as_bytes()), 0).ok()),
    ];
    let (mut times, mut agreed) = (jobs.each_ref().map(|_| Vec::new()), None);
    for _ in 0..ROUNDS {
        for ((name, job), times) in jobs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            let sum: Option<usize> = lines.iter().map(|line| job(line)).sum();
            times.push(start.elapsed());
            assert!(sum.is_some() && *agreed.get_or_insert(sum) == sum, "{name} gives another answer");
        }
    }
    for ((name, _), mut times) in jobs.iter().zip(times) {
        times.sort();
        println!("{name:10} {:.2} GB/s", text.len() as f64 / times[ROUNDS / 2].as_secs_f64() / 1e9);
    }
    Ok(())
}

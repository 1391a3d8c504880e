//! The records of any JSONL file, for readers that are written in Ruby.

use std::path::PathBuf;

use super::{FactSink, LineFormat, LinePass, Reading};
use crate::json::Json;
use crate::model::{Fact, Want};

struct Records;

impl LineFormat for Records {
    type Step = Box<str>;

    fn decode(record: Json, _want: &Want) -> Option<Box<str>> {
        Some(record.source().into())
    }

    fn fold(&mut self, json: Box<str>, out: &mut FactSink) {
        out.fact(Fact::Record { line: out.position, json });
    }
}

pub fn records(path: PathBuf) -> Reading {
    Reading::new(LinePass::boxed(Records, [path]), &Want::messages())
}

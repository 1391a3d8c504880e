use agent_sessions_core::export::{self, Format, Options, Selection};
use agent_sessions_core::redact::{Patterns, Rules};
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RArray, RHash, RModule, Ruby, TryConvert, Value, function, method};

use super::stepwise::Stepwise;
use super::usage::user_prices;
use super::{all_time, readable};
use crate::convert::{Builder, from_ruby};
use crate::errors;

#[magnus::wrap(class = "Agent::Sessions::Native::Export", free_immediately)]
struct Export(Stepwise<export::Export>);

impl Export {
    fn new(ruby: &Ruby, pairs: RArray, settings: RHash) -> Result<Self, Error> {
        let (sessions, options) =
            (from_ruby::list(pairs.as_value(), |pair| readable::one(ruby, pair))?, options(ruby, settings)?);
        Stepwise::start(ruby, |cx| export::Export::new(cx, &sessions, &options)).map(Self)
    }

    /// The next whole lines of output, possibly none; `nil` at the end.
    fn step(ruby: &Ruby, export: &Self) -> Result<Option<String>, Error> {
        let text = export.0.step(ruby, export::Export::step)?;
        // Written pieces are garbage. Overstating their size keeps the GC from letting 64 MB of them pile up.
        ruby.gc_adjust_memory_usage(text.as_ref().map_or(0, |text| 3 * text.len() as isize));
        Ok(text)
    }

    /// Pairs of a kind and a count, and the troubles met.
    fn outcome(ruby: &Ruby, export: &Self) -> Result<Option<Value>, Error> {
        export.0.account(ruby, |export, met| {
            let pair = |make: &Builder, (kind, count)| make.tuple([make.string(kind), make.size(count)]);
            Builder::run(ruby, |make| {
                make.tuple([make.array(export.counts(), |count: (&str, usize)| pair(make, count)), make.troubles(&met)])
            })
        })
    }

    fn close(&self) {
        self.0.close();
    }
}

fn options(ruby: &Ruby, settings: RHash) -> Result<Options, Error> {
    let value = |key: &str| settings.fetch::<_, Value>(ruby.sym_new(key));
    let flag = |key: &str| value(key).map(ReprValue::to_bool);
    let invalid = |error| errors::to_ruby(ruby, error);
    let patterns = Patterns::new(&from_ruby::list(value("patterns")?, pattern)?).map_err(invalid)?;
    Ok(Options {
        format: Format::named(&from_ruby::text(value("format")?)?).map_err(invalid)?,
        selection: Selection {
            thinking: flag("thinking")?,
            images: flag("images")?,
            context: flag("context")?,
            without_tools: !flag("tools")?,
        },
        rules: Rules { secrets: flag("redact")?, anonymize: flag("anonymize")?, patterns },
        subagents: flag("subagents")?,
        label: from_ruby::text(value("label")?)?,
        home: from_ruby::optional_text(value("home")?)?,
        first_message: usize::try_convert(value("first_message")?)?,
        prices: user_prices(value("prices")?)?,
        period: all_time(ruby)?,
    })
}

fn pattern(value: Value) -> Result<String, Error> {
    Ok(match from_ruby::regexp(value)? {
        Some((source, true)) => format!("(?i){source}"),
        Some((source, false)) => source,
        None => from_ruby::text(value)?,
    })
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Export", ruby.class_object())?;
    class.define_singleton_method("new", function!(Export::new, 2))?;
    class.define_method("step", method!(Export::step, 0))?;
    class.define_method("outcome", method!(Export::outcome, 0))?;
    class.define_method("close", method!(Export::close, 0))
}

//! The cell behind a `ToolCall`. Each Ruby value is made only when it is asked for.

use agent_sessions_core::conversation::tools::diff::FileDiff;
use agent_sessions_core::conversation::tools::{paths, text};
use agent_sessions_core::json::Parser;
use agent_sessions_core::model::TextChange;
use agent_sessions_core::query::tools::PlacedCall;
use magnus::{Error, Module, RArray, RModule, Ruby, StaticSymbol, Value, method};

use crate::convert::{Builder, from_ruby};
use crate::cursor::tell_the_gc;

#[magnus::wrap(class = "Agent::Sessions::Native::Call", free_immediately, wb_protected, frozen_shareable)]
pub struct Call(Box<PlacedCall>);

pub fn wrap_all(ruby: &Ruby, calls: impl IntoIterator<Item = Box<PlacedCall>>) -> RArray {
    let mut bytes = 0;
    let all = ruby.ary_from_iter(calls.into_iter().map(|placed| {
        // An edit has its text twice.
        bytes += size_of::<PlacedCall>() + 2 * placed.call.input.len() + placed.call.output().map_or(0, str::len);
        Call(placed)
    }));
    // Calls that have been yielded are garbage. Overstating their size keeps the GC from letting 64 MB of them pile up.
    tell_the_gc(ruby, 3 * bytes);
    all
}

impl Call {
    fn index(&self) -> usize {
        self.0.index
    }

    fn id(&self) -> Option<String> {
        self.0.call.id.clone()
    }

    fn name(&self) -> Option<String> {
        self.0.call.name.clone()
    }

    fn kind(ruby: &Ruby, this: &Self) -> StaticSymbol {
        ruby.sym_new(<&str>::from(this.0.call.kind))
    }

    fn status(ruby: &Ruby, this: &Self) -> StaticSymbol {
        ruby.sym_new(<&str>::from(this.0.call.status))
    }

    fn exit_code(&self) -> Option<i32> {
        self.0.call.exit_code
    }

    fn input(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        let (input, mut parser) = (&this.0.call.input, Parser::default());
        let object = parser.parse(input).ok().filter(|json| json.is_object());
        Builder::run(ruby, |make| object.map_or_else(|| make.string(input), |object| make.json(object)))
    }

    fn output(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.optional(this.0.call.output()))
    }

    fn last_lines(&self, count: usize) -> Vec<String> {
        text::last_lines(self.0.call.output().unwrap_or_default(), count)
    }

    fn command(&self) -> Option<String> {
        self.0.call.command.clone()
    }

    fn gist(&self) -> String {
        self.0.call.gist()
    }

    fn files(ruby: &Ruby, this: &Self) -> RArray {
        ruby.ary_from_iter(this.0.call.files())
    }

    fn diff(&self) -> Option<String> {
        self.0.call.diff()
    }

    fn is_applied(&self) -> bool {
        self.0.call.is_applied
    }

    /// For each edit of a file that is within one of `roots`, or of any file if there are none: its path, where it
    /// moved to, the lines added and removed, and the diff.
    fn edits(ruby: &Ruby, this: &Self, roots: Value) -> Result<Value, Error> {
        let roots = from_ruby::list(roots, from_ruby::text)?;
        let is_wanted = |file: &String| roots.is_empty() || roots.iter().any(|root| paths::is_within(file, root));
        let edits =
            this.0.call.edits.iter().filter(|edit| is_wanted(&edit.path) || edit.moved_to.iter().any(is_wanted));
        Builder::run(ruby, |make| {
            make.array(edits, |edit| {
                let diff = FileDiff::of(edit);
                let [added, removed] = [diff.added(), diff.removed()].map(|lines| make.optional_size(lines));
                let text = make.optional((edit.change != TextChange::Unknown).then(|| diff.unified()));
                make.tuple([make.string(&edit.path), make.optional(edit.moved_to.as_ref()), added, removed, text])
            })
        })
    }

    fn prompt(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.optional(this.0.prompt.as_deref()))
    }

    fn at(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.time(this.0.call.at))
    }

    fn finished_at(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.time(this.0.call.finished_at))
    }

    fn duration(&self) -> Option<f64> {
        self.0.call.duration.map(|duration| duration.as_secs_f64())
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Call", ruby.class_object())?;
    class.define_method("index", method!(Call::index, 0))?;
    class.define_method("id", method!(Call::id, 0))?;
    class.define_method("name", method!(Call::name, 0))?;
    class.define_method("kind", method!(Call::kind, 0))?;
    class.define_method("status", method!(Call::status, 0))?;
    class.define_method("exit_code", method!(Call::exit_code, 0))?;
    class.define_method("input", method!(Call::input, 0))?;
    class.define_method("output", method!(Call::output, 0))?;
    class.define_method("last_lines", method!(Call::last_lines, 1))?;
    class.define_method("command", method!(Call::command, 0))?;
    class.define_method("gist", method!(Call::gist, 0))?;
    class.define_method("files", method!(Call::files, 0))?;
    class.define_method("diff", method!(Call::diff, 0))?;
    class.define_method("applied?", method!(Call::is_applied, 0))?;
    class.define_method("edits", method!(Call::edits, 1))?;
    class.define_method("prompt", method!(Call::prompt, 0))?;
    class.define_method("at", method!(Call::at, 0))?;
    class.define_method("finished_at", method!(Call::finished_at, 0))?;
    class.define_method("duration", method!(Call::duration, 0))
}

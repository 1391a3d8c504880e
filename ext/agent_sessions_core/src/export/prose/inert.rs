//! Edits a message until nothing in it is live.
//!
//! The text is patched rather than written anew, so that ordinary Markdown keeps its spelling. Our
//! parser only says what is code. Everything else is escaped by its characters, and code is left
//! alone only where it is written so plainly that GitHub's parser must take it for code too.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::marks::{self, Edit};
use super::{GITHUB, code_blocks, code_spans, fenced, lowered};

/// Escaping a tag changes how the lines after it parse, so one round may not be enough.
const ROUNDS: usize = 6;
/// Stands for whatever follows a message, to see whether the message swallows it.
const NEXT: &str = "\n\n# next\n";

/// `text` with no HTML, image, script link or link definition, and no block left open.
pub fn to_markdown(text: &str) -> Cow<'_, str> {
    if !text.contains(['<', '[', '`', '~', '#']) {
        return Cow::Borrowed(text);
    }
    let mut current = edited(text, heading_edits(text));
    for _ in 0..ROUNDS {
        // Renderers with and without tables disagree about what is code.
        let readings = [GITHUB, Options::empty()].map(|dialect| Code::read(&current, dialect));
        let escapes = readings.iter().map(|code| code.escapes(&current));
        let clarifications = readings.iter().map(|code| code.clarifications(&current));
        match escapes.chain(clarifications).find(|edits| !edits.is_empty()) {
            Some(edits) => current = edited(&current, edits),
            None if readings.iter().all(|code| code_blocks::are_certain(&current, &code.blocks)) => {
                return Cow::Owned(current);
            }
            None => break,
        }
    }
    Cow::Owned(fenced("text", text))
}

/// Where our parser finds code in a message.
#[derive(Default)]
struct Code {
    blocks: Vec<code_blocks::Block>,
    spans: Vec<Range<usize>>,
    /// Where a fence starts that the message does not close.
    open_fence: Option<usize>,
}

impl Code {
    fn read(text: &str, dialect: Options) -> Self {
        let followed = format!("{text}{NEXT}");
        let mut code = Self::default();
        for (event, range) in Parser::new_ext(&followed, dialect).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let is_fenced = matches!(kind, CodeBlockKind::Fenced(_));
                    code.open_fence = (is_fenced && range.end == followed.len()).then_some(range.start);
                    code.blocks.push(code_blocks::Block { range: range.start..range.end.min(text.len()), is_fenced });
                }
                Event::Code(_) => code.spans.push(range),
                _ => {}
            }
        }
        code
    }

    /// The stretches of `text` between its code blocks.
    fn prose(&self, text: &str) -> Vec<Range<usize>> {
        marks::gaps(0..text.len(), self.blocks.iter().map(|block| &block.range))
    }

    /// Disarms what is outside code, and closes an open fence.
    fn escapes(&self, text: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        for prose in self.prose(text) {
            marks::escape_definitions(text, prose.clone(), &mut edits);
            for outside in marks::gaps(prose.clone(), code_spans::within(&self.spans, &prose)) {
                edits.extend(marks::live(text, outside));
            }
        }
        if let Some(opening) = self.open_fence.and_then(|start| text.get(start..)) {
            edits.push((text.len()..text.len(), format!("\n{}", code_blocks::fence(opening))));
        }
        edits
    }

    /// Removes what could make another parser see the code elsewhere.
    fn clarifications(&self, text: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        self.prose(text).into_iter().for_each(|prose| code_spans::clarify(text, prose, &self.spans, &mut edits));
        edits
    }
}

fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::with_capacity(text.len());
    let mut position = 0;
    for (range, replacement) in edits {
        result.push_str(text.get(position..range.start).unwrap_or_default());
        result.push_str(&replacement);
        position = range.end;
    }
    result + text.get(position..).unwrap_or_default()
}

fn heading_edits(text: &str) -> Vec<Edit> {
    let headings = Parser::new_ext(text, GITHUB).into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(Tag::Heading { level, .. }) => Some((level, range)),
        _ => None,
    });
    headings
        .filter(|(_, range)| {
            text.get(range.clone()).is_some_and(|line| line.starts_with('#') && !line.trim_end().contains('\n'))
        })
        .map(|(level, range)| (range.start..range.start, "#".repeat(lowered(level) as usize - level as usize)))
        .collect()
}

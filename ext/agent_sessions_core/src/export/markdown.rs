//! The Markdown format. It uses no HTML, so it reads the same in a terminal and on a code host.

use super::blocks::{Block, Markup, Verdict};
use super::prose::{code_span, fenced, plain_line, to_markdown};
use super::tool_input::ToolInput;
use crate::model::{Image, Part};

#[derive(Default)]
pub struct Markdown {
    follows_prose: bool,
}

impl Markup for Markdown {
    fn write(&mut self, block: Block, out: &mut String) {
        let follows_prose = std::mem::replace(&mut self.follows_prose, matches!(block, Block::Prose(_)));
        match block {
            Block::Session { title, facts, is_subagent } => {
                out.extend([if is_subagent { "\n# Subagent: " } else { "# " }, &plain_line(title), "\n\n"]);
                for (name, value) in facts {
                    out.extend(["- **", name, ":** ", &plain_line(value), "\n"]);
                }
            }
            Block::Turn { speaker, details } => {
                paragraph(out, &format!("## {}", speaker.name()));
                if !details.is_empty() {
                    paragraph(out, &format!("*{}*", plain_line(details)));
                }
            }
            Block::Prose(text) => {
                // A list that ended the last message would take in indented code as live text.
                if follows_prose && text.trim_start_matches('\n').starts_with([' ', '\t']) {
                    paragraph(out, "---");
                }
                paragraph(out, &to_markdown(text.trim_end()));
            }
            Block::Thinking(text) => labelled(out, "**Thinking**", text),
            Block::Context(text) => labelled(out, "**Context**", text),
            Block::ProviderError(text) => labelled(out, "**Error**", text),
            Block::Image(image) => picture(out, image),
            Block::Tool { name, input, result, verdict } => tool(out, name, input, result, verdict),
            Block::Asked(_) | Block::End => {}
        }
    }
}

fn tool(out: &mut String, name: &str, input: &ToolInput, result: Option<&Part>, verdict: Option<Verdict>) {
    paragraph(out, &format!("**Tool** {}", code_span(name)));
    for section in &input.sections {
        match &section.name {
            Some(name) => labelled(out, &format!("Argument {}:", code_span(name)), &section.text),
            None => paragraph(out, &fenced("text", &section.text)),
        }
    }
    input.diff.iter().for_each(|diff| paragraph(out, &fenced("diff", diff)));
    if let Some(result) = result {
        let label = &match verdict {
            Some(Verdict::Failed(Some(code))) => format!("Failed: exit {code}"),
            Some(Verdict::Failed(None)) => "Failed:".into(),
            Some(Verdict::Denied) => "Denied:".into(),
            None => "Result:".into(),
        };
        match result.text.as_deref().filter(|text| !text.is_empty()) {
            Some(text) => labelled(out, label, text),
            None => paragraph(out, &format!("{label} *no text*")),
        }
        result.images.iter().for_each(|image| picture(out, image));
    }
}

fn picture(out: &mut String, image: &Image) {
    if image.base64.is_empty() {
        paragraph(out, "*[image]*");
    } else {
        out.extend(["\n![image](data:", &image.media_type, ";base64,", &image.base64, ")\n"]);
    }
}

fn labelled(out: &mut String, label: &str, text: &str) {
    paragraph(out, label);
    paragraph(out, &fenced("text", text));
}

fn paragraph(out: &mut String, text: &str) {
    out.extend(["\n", text, "\n"]);
}

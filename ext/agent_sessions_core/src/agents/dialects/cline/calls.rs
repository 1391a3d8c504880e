//! Tool calls that the model wrote as markup in its text: `<read_file><path>a.py</path></read_file>`.

use crate::agents::names::is_among;
use crate::json::quote;

const TOOLS: &str = "access_mcp_resource act_mode_respond apply_diff apply_patch ask_followup_question attempt_completion \
    browser_action codebase_search condense edit_file execute_command fetch_instructions focus_chain generate_explanation \
    generate_image insert_content list_code_definition_names list_files load_mcp_documentation new_rule new_task \
    plan_mode_respond plan_mode_response read_file replace_in_file report_bug run_slash_command search_and_replace \
    search_files summarize_task switch_mode update_todo_list use_mcp_tool use_skill use_subagents web_fetch web_search \
    write_to_file";
const LONGEST_NAME: usize = 40;

pub enum Piece<'a> {
    Text(&'a str),
    Thinking(&'a str),
    /// A name, and the input as a JSON object.
    Call(&'a str, String),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    // Prose may name a tool too, but has no argument after it.
    let is_call = |name: &str, body: &str| is_among(name, TOOLS) && body.trim_start().starts_with('<');
    while let Some((before, name, body)) = next_element(rest, is_call) {
        add_prose(before, &mut pieces);
        // A reply that was cut short has no closing tag.
        let (inside, after) = body.split_once(&format!("</{name}>")).unwrap_or((body, ""));
        pieces.push(Piece::Call(name, arguments(inside, true)));
        rest = after;
    }
    add_prose(rest, &mut pieces);
    pieces
}

fn add_prose<'a>(mut text: &'a str, pieces: &mut Vec<Piece<'a>>) {
    let mut add = |make: fn(&'a str) -> Piece<'a>, text: &'a str| {
        pieces.extend(Some(text.trim()).filter(|text| !text.is_empty()).map(make));
    };
    while let Some((thought, after)) =
        text.trim_start().strip_prefix("<thinking>").and_then(|rest| rest.split_once("</thinking>"))
    {
        add(Piece::Thinking, thought);
        text = after;
    }
    add(Piece::Text, text);
}

/// The text before the first opening tag that `fits`, the tag's name, and all that follows it.
pub fn next_element(text: &str, fits: impl Fn(&str, &str) -> bool) -> Option<(&str, &str, &str)> {
    text.match_indices('<').find_map(|(at, _)| {
        let rest = &text[at + 1..];
        let length =
            rest.bytes().take(LONGEST_NAME).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let (name, body) = (&rest[..length], rest[length..].strip_prefix('>')?);
        (length > 0 && fits(name, body)).then_some((&text[..at], name, body))
    })
}

fn elements(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (_, name, body) = next_element(text, |_, _| true)?;
        let closing = format!("</{name}>");
        // A file's text may have the closing tag in it.
        let halves = if name == "content" { body.rsplit_once(&closing) } else { body.split_once(&closing) };
        let (value, after) = halves.unwrap_or((body, ""));
        text = after;
        Some((name, value))
    })
}

/// Roo nests several files in `<args>`. They become `files`, as in its calls that are not markup.
fn arguments(markup: &str, may_nest: bool) -> String {
    let member = |(name, value): (&str, &str)| {
        if may_nest && name == "args" && value.trim_start().starts_with("<file>") {
            let files = Vec::from_iter(elements(value).map(|(_, file)| arguments(file, false)));
            return format!(r#""files":[{}]"#, files.join(","));
        }
        let is_file_text = matches!(name, "content" | "diff");
        format!("{}:{}", quote(name), quote(if is_file_text { value.trim_matches(['\r', '\n']) } else { value.trim() }))
    };
    format!("{{{}}}", Vec::from_iter(elements(markup).map(member)).join(","))
}

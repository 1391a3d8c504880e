//! Prose on a terminal: Markdown as styles, and lines broken between words.
//!
//! The text keeps its own lines. Only the marks of headings, emphasis and code give way to a style.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use strum::IntoEnumIterator;
use unicode_width::UnicodeWidthChar;

use super::screen::{Screen, Style};

const NARROWEST: usize = 20;
const TAB: &str = "    ";

/// A bit for each [`Style`].
type Styles = u16;

/// A character and how it looks.
type Letter = (char, Styles);

fn bits(styles: &[Style]) -> Styles {
    Style::iter().enumerate().filter(|(_, style)| styles.contains(style)).map(|(place, _)| 1 << place).sum()
}

pub fn plain(text: &str, styles: &[Style]) -> Vec<Letter> {
    let styles = bits(styles);
    text.chars().map(|character| (character, styles)).collect()
}

pub fn rendered(text: &str) -> Vec<Letter> {
    // For each byte; `None` if it is a mark that is not shown.
    let mut looks = vec![Some(0); text.len()];
    let mut apply = |range: Range<usize>, [opening, closing]: [usize; 2], styles: &[Style]| {
        let (styles, inner) = (bits(styles), range.start + opening..range.end.saturating_sub(closing));
        for at in range {
            looks[at] = looks[at].filter(|_| inner.contains(&at)).map(|known| known | styles);
        }
    };
    for (event, range) in Parser::new_ext(text, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let source = &text[range.clone()];
        let run_of = |marks: &[char]| source.len() - source.trim_start_matches(marks).len();
        match event {
            Event::Start(Tag::Heading { .. }) => {
                let marks =
                    source.trim_start_matches('#').strip_prefix(' ').map_or(0, |rest| source.len() - rest.len());
                apply(range, [marks, 0], &[Style::Bold, Style::Underlined]);
            }
            // In these logs, `__init__` is a name more often than it is emphasis.
            Event::Start(Tag::Strong) if source.starts_with('*') => apply(range, [2, 2], &[Style::Bold]),
            Event::Start(Tag::Emphasis) => apply(range, [1, 1], &[Style::Italic]),
            Event::Start(Tag::Strikethrough) if source.starts_with("~~") => apply(range, [2, 2], &[Style::Struck]),
            Event::Code(_) => apply(range, [run_of(&['`']); 2], &[Style::Yellow]),
            Event::Start(Tag::CodeBlock(kind)) => {
                if matches!(kind, CodeBlockKind::Fenced(_)) {
                    let is_fence = |line: &&str| line.trim_start().starts_with(['`', '~']);
                    let [first, last] = [source.lines().next(), source.lines().next_back()]
                        .map(|line| line.filter(is_fence).map_or(0, str::len));
                    apply(range.start..range.start + first, [0, 0], &[Style::Dim]);
                    apply(range.end - last..range.end, [0, 0], &[Style::Dim]);
                }
                apply(range, [0, 0], &[Style::Yellow]);
            }
            _ => {}
        }
    }
    text.char_indices().filter_map(|(at, character)| Some((character, looks[at]?))).collect()
}

/// The rest of a broken line stays under its own text, as in an item of a list.
pub fn print_wrapped(screen: &mut Screen, indent: &str, text: &[Letter], width: usize) {
    let width = width.saturating_sub(indent.len()).max(NARROWEST);
    for mut line in text.split(|(character, _)| *character == '\n') {
        let hang = line.iter().take_while(|(character, _)| " -*>".contains(*character)).count().min(width / 2);
        let mut margin = 0;
        loop {
            let (first, rest) = line.split_at(fitting(line, width - margin));
            print_line(screen, &[indent, &" ".repeat(margin)].concat(), first);
            line = &rest[rest.iter().take_while(|(character, _)| *character == ' ').count()..];
            margin = hang;
            if line.is_empty() {
                break;
            }
        }
    }
}

/// How many letters go on a line. A word that is longer than the line is left whole, so that it can be copied.
fn fitting(line: &[Letter], width: usize) -> usize {
    let mut used = 0;
    let overflows = |(character, _): &Letter| {
        used += if *character == '\t' { TAB.len() } else { character.width().unwrap_or(0) };
        used > width
    };
    let Some(first_out) = line.iter().position(overflows) else { return line.len() };
    let can_break = |at: &usize| line[at - 1].0 != ' ' && (line[*at].0 == ' ' || line[*at].0.width() == Some(2));
    (1..=first_out).rev().chain(first_out + 1..line.len()).find(can_break).unwrap_or(line.len())
}

fn print_line(screen: &mut Screen, indent: &str, line: &[Letter]) {
    let run = |letters: &[Letter]| {
        let styles = Style::iter().enumerate().filter(|(place, _)| letters[0].1 >> place & 1 == 1);
        let text = String::from_iter(letters.iter().map(|(character, _)| character)).replace('\t', TAB);
        (text, Vec::from_iter(styles.map(|(_, style)| style)))
    };
    let runs = Vec::from_iter(line.chunk_by(|one, next| one.1 == next.1).map(run));
    screen.line(indent, "", &Vec::from_iter(runs.iter().map(|(text, styles)| (&**text, &**styles))));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, width: usize) -> String {
        let mut screen = Screen::new(true);
        print_wrapped(&mut screen, "", &rendered(text), width);
        screen.take().replace('\x1b', "")
    }

    #[test]
    fn marks_give_way_to_styles() {
        assert_eq!(shown("## A `b`", 80), "[1;4mA [0m[1;4;33mb[0m\n");
        assert_eq!(shown("**a** *b* ~~c~~", 80), "[1ma[0m [3mb[0m [9mc[0m\n");
        assert_eq!(shown("```rb\n**a**\n```", 80), "[2;33m```rb[0m\n[33m**a**[0m\n[2;33m```[0m\n");
    }

    #[test]
    fn what_is_no_mark_stays() {
        let text = "__init__.py, a * b, snake_case_name, ~/a and ~/b\n\n1. <b>é</b> [a](b)\n| a | b |";
        assert_eq!(shown(text, 80), format!("{text}\n"));
    }

    #[test]
    fn lines_break_between_words_and_between_wide_characters() {
        assert_eq!(shown("- one two three four five six", 20), "- one two three four\n  five six\n");
        assert_eq!(shown(&"語".repeat(12), 21), format!("{}\n語語\n", "語".repeat(10)));
        assert_eq!(shown(&format!("a {} b", "x".repeat(30)), 20), format!("a\n{}\nb\n", "x".repeat(30)));
    }
}

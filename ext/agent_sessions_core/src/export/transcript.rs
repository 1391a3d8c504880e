//! Takes the same sessions and messages twice: to survey them for what to hide, then to write them.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::printable::printable;
use super::{Format, Heading, Renderer, Selection, one_line, replace, tool_input};
use crate::Error;
use crate::agents::Toolbox;
use crate::model::{Message, Origin, Part, PartKind};
use crate::redact::{Redactor, Rules, Survey};

const TITLE_CHARACTERS: usize = 100;

enum Stage {
    Surveying(Survey),
    Writing(Redactor),
}

pub struct Transcript {
    stage: Stage,
    selection: Selection,
    /// Whether the format lays text out for reading, where JSON keeps it as it was stored.
    is_laid_out: bool,
    renderer: Box<dyn Renderer>,
    /// How many messages of each session were surveyed. A live log may have grown since.
    surveyed: VecDeque<usize>,
    /// How many of the current session's surveyed messages are still to come.
    remaining: usize,
    /// How many of the current session's messages are still to be passed over.
    to_skip: usize,
}

impl Transcript {
    pub fn new(
        format: Format,
        toolbox: &'static Toolbox,
        selection: Selection,
        rules: Rules,
        home: Option<&str>,
    ) -> Self {
        let stage = if rules.need_survey() {
            let mut survey = Survey::new(rules);
            home.into_iter().for_each(|home| survey.read_home(home));
            Stage::Surveying(survey)
        } else {
            Stage::Writing(Redactor::for_patterns(rules.patterns))
        };
        let is_laid_out = matches!(format, Format::Markdown | Format::Html);
        Self {
            stage,
            selection,
            is_laid_out,
            renderer: format.renderer(toolbox),
            surveyed: VecDeque::new(),
            remaining: 0,
            to_skip: 0,
        }
    }

    pub fn is_surveying(&self) -> bool {
        matches!(self.stage, Stage::Surveying(_))
    }

    pub fn start_writing(&mut self) -> Result<(), Error> {
        if let Stage::Surveying(survey) = &self.stage {
            self.stage = Stage::Writing(survey.finish()?);
        }
        Ok(())
    }

    pub(super) fn session(&mut self, heading: &Heading, out: &mut String) {
        match &mut self.stage {
            Stage::Surveying(survey) => {
                self.surveyed.push_back(0);
                heading.project.iter().chain([&heading.path]).for_each(|path| survey.read_own_path(path));
                heading.title.iter().chain(&heading.project).chain(&heading.branch).for_each(|text| survey.read(text));
            }
            Stage::Writing(redactor) => {
                self.remaining = self.surveyed.pop_front().unwrap_or(usize::MAX);
                self.to_skip = heading.first_message;
                let mut heading = heading.clone();
                heading.title.iter_mut().for_each(|title| replace(title, printable));
                let optional = [&mut heading.title, &mut heading.project, &mut heading.branch, &mut heading.parent_id];
                for text in optional.into_iter().flatten().chain([&mut heading.id]) {
                    if self.is_laid_out {
                        replace(text, printable);
                    }
                    replace(text, |text| redactor.text(text));
                }
                heading.title = heading.title.map(|title| short_title(&title, redactor));
                self.renderer.session(&heading, redactor, out);
            }
        }
    }

    /// Whether the current session has been written as far as it was surveyed.
    pub fn has_caught_up(&self) -> bool {
        !self.is_surveying() && self.remaining == 0
    }

    pub fn message(&mut self, mut message: Message, out: &mut String) {
        match &mut self.stage {
            Stage::Surveying(survey) => {
                self.surveyed.back_mut().into_iter().for_each(|count| *count += 1);
                survey_message(survey, &message);
            }
            Stage::Writing(_) if self.remaining == 0 => {}
            Stage::Writing(redactor) => {
                self.remaining -= 1;
                self.selection.apply(&mut message);
                if !message.parts.is_empty() && self.to_skip > 0 {
                    self.renderer.skip();
                } else if !message.parts.is_empty() {
                    redact(&mut message, redactor, self.is_laid_out);
                    self.renderer.message(message, redactor, out);
                }
                self.to_skip = self.to_skip.saturating_sub(1);
            }
        }
    }

    pub fn finish(&mut self, out: &mut String) {
        if let Stage::Writing(redactor) = &mut self.stage {
            self.renderer.finish(redactor, out);
        }
    }

    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        match &self.stage {
            Stage::Surveying(_) => Vec::new(),
            Stage::Writing(redactor) => redactor.counts(),
        }
    }
}

/// Parts that are left out can still give away a secret that the others only repeat.
pub(super) fn survey_message(survey: &mut Survey, message: &Message) {
    for part in &message.parts {
        survey.read_part(part);
        if let Some(Cow::Owned(shown)) = part.text.as_deref().map(printable) {
            survey.read(&shown);
        }
        // What was typed need not be in the text, as when the agent expanded a command.
        if let Origin::Wrapped(typed) = &part.origin {
            survey.read(typed);
        }
    }
}

pub(super) fn short_title(redacted: &str, redactor: &mut Redactor) -> String {
    one_line(&redactor.laid_out(&one_line(redacted, usize::MAX)), TITLE_CHARACTERS)
}

fn redact(message: &mut Message, redactor: &mut Redactor, is_laid_out: bool) {
    if let Some(Cow::Owned(model)) = message.model.as_deref().map(|model| redactor.text(model)) {
        message.model = Some(model.into());
    }
    message.parts.iter_mut().for_each(|part| redact_part(part, redactor, is_laid_out));
}

fn redact_part(part: &mut Part, redactor: &mut Redactor, is_laid_out: bool) {
    // The details hold log text too. Only the namespace is shown, so it is redacted and the rest are dropped.
    let namespace = part.details.take().and_then(|details| details.namespace).filter(|_| is_laid_out);
    if let Some(name) = namespace {
        part.details_mut().namespace = Some(redactor.text(&printable(&name)).into_owned());
    }
    for text in [&mut part.name, &mut part.call_id, &mut part.text].into_iter().flatten() {
        // Dropping a terminal code joins what was around it, so the rules have to come after that.
        if is_laid_out {
            replace(text, printable);
        }
        replace(text, |text| redactor.part_text(part.kind, text));
    }
    // A page lists the prompts as they were typed.
    if let Origin::Wrapped(typed) = &mut part.origin
        && is_laid_out
    {
        replace(typed, printable);
        replace(typed, |typed| redactor.text(typed));
    }
    if let Some(input) = &mut part.text
        && part.kind == PartKind::ToolUse
        && is_laid_out
        && redactor.has_patterns()
    {
        replace(input, |input| tool_input::redact_as_shown(input, |line| redactor.laid_out(line)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Role;

    fn prompt(text: &str) -> Message {
        Message::new(Role::User, None, vec![Part::text(text.to_owned())])
    }

    #[test]
    fn writing_stops_where_the_survey_did_and_still_runs_the_rules() {
        let token = crate::redact::detect::fake::Faker::new(1).text("ghp_{a36}");
        let rules = Rules { secrets: true, ..Rules::default() };
        let mut transcript = Transcript::new(Format::Markdown, &Toolbox::EMPTY, Selection::default(), rules, None);
        let mut out = String::new();
        transcript.session(&Heading::default(), &mut out);
        transcript.message(prompt("surveyed"), &mut out);
        assert_eq!(out, "");

        transcript.start_writing().unwrap();
        transcript.session(&Heading::default(), &mut out);
        transcript.message(prompt(&format!("rewritten {token}")), &mut out);
        transcript.message(prompt("appended"), &mut out);
        assert!(out.ends_with("\nrewritten [REDACTED:github-token:1]\n"), "{out}");
    }

    #[test]
    fn a_secret_that_only_the_typed_form_gives_away_is_hidden_everywhere() {
        let password = crate::redact::detect::fake::Faker::new(2).text("{a6}{d2}");
        let mut command = prompt("A long template");
        command.parts[0].origin = Origin::Wrapped(format!("/deploy DB_PASSWORD={password}"));
        let messages = [command, prompt(&format!("again {password}"))];
        let rules = Rules { secrets: true, ..Rules::default() };
        let mut transcript = Transcript::new(Format::Markdown, &Toolbox::EMPTY, Selection::default(), rules, None);
        let mut out = String::new();
        for _ in ["survey", "write"] {
            transcript.session(&Heading::default(), &mut out);
            messages.iter().for_each(|message| transcript.message(message.clone(), &mut out));
            transcript.start_writing().unwrap();
        }
        assert!(out.ends_with("\nagain [REDACTED:password:1]\n"), "{out}");
    }
}

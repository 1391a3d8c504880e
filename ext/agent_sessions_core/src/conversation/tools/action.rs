//! What a call's input asks for, read by the agent's table of tools.

use super::{patch, paths, shell};
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::{Json, Parser};
use crate::model::{FileEdit, TextChange, ToolKind};

pub struct Action {
    pub kind: ToolKind,
    pub commands: Vec<String>,
    pub topic: Option<String>,
    pub files_read: Vec<String>,
    pub edits: Vec<FileEdit>,
    pub edit_arguments: Vec<String>,
    /// The folders that it goes into, in order.
    directories: Vec<String>,
    is_script: bool,
}

impl Action {
    pub fn of(toolbox: &Toolbox, name: &str, input: &str) -> Self {
        let mut parser = Parser::default();
        let is_readable = !toolbox.tools.is_empty() && input.trim_start().starts_with('{');
        let arguments = is_readable.then(|| parser.parse(input).ok()).flatten().unwrap_or_default();
        let tool = toolbox.find(name, arguments);
        let mut action = Self {
            kind: tool.map_or(ToolKind::Other, |tool| tool.kind),
            commands: Vec::new(),
            topic: None,
            files_read: Vec::new(),
            edits: Vec::new(),
            edit_arguments: Vec::new(),
            directories: Vec::from_iter(first(arguments, toolbox.directory).1.non_blank_string()),
            is_script: false,
        };
        let Some(tool) = tool else { return action };
        let (key, subject) = first(arguments, tool.subject);
        match (tool.kind, tool.manner) {
            (_, Manner::RunsScript(read)) => {
                let script = read(input);
                script.commands.into_iter().for_each(|command| action.run(vec![command], None));
                action.edits.extend(script.patches.iter().flat_map(|text| patch::edits(text)));
                action.is_script = true;
            }
            (ToolKind::Shell, _) => action.run(subject.listed().map(Json::text_or_empty).collect(), Some(key)),
            (ToolKind::Read, _) => {
                // A file may come with a range of lines, in an object that has its path under one of the same keys.
                let path_of = |file: Json| first(file, tool.subject).1.or(file).non_blank_string();
                action.files_read = subject.listed().filter_map(path_of).collect();
            }
            (ToolKind::Edit, _) => action.edit(toolbox, tool, arguments, input),
            _ => action.topic = subject.non_blank_string(),
        }
        action.settle_kind();
        action
    }

    /// Prefers what the log says was done to what was asked. Tells whether it says that edits were made.
    pub fn take_record(&mut self, commands: &[Vec<String>], mut edits: Vec<FileEdit>) -> bool {
        if !commands.is_empty() && (self.is_script || (self.kind == ToolKind::Shell && self.commands.is_empty())) {
            self.commands = commands.iter().map(|words| shell::command_line(words)).collect();
        }
        if let ([recorded], [asked]) = (&mut *edits, &*self.edits)
            && recorded.path.is_empty()
        {
            (recorded.path, recorded.moved_to) = (asked.path.clone(), asked.moved_to.clone());
        }
        // Some agents describe a read as a diff too, and a bare list of files says less than the input.
        let is_poorer = !self.edits.is_empty() && edits.iter().all(|edit| edit.change == TextChange::Unknown);
        let may_edit = self.is_script || matches!(self.kind, ToolKind::Edit | ToolKind::Shell);
        let is_usable = may_edit && !is_poorer && !edits.is_empty() && edits.iter().all(|edit| !edit.path.is_empty());
        if is_usable {
            self.edits = edits;
        }
        self.settle_kind();
        is_usable
    }

    pub fn resolve_paths(&mut self, start: Option<&str>) {
        if self.files_read.is_empty() && self.edits.is_empty() {
            return;
        }
        let enter = |folder: Option<String>, next: &String| Some(paths::resolve(folder.as_deref(), next));
        let folder = self.directories.iter().fold(start.map(String::from), enter);
        let changed = self.edits.iter_mut().flat_map(|edit| std::iter::once(&mut edit.path).chain(&mut edit.moved_to));
        self.files_read.iter_mut().chain(changed).for_each(|path| *path = paths::resolve(folder.as_deref(), path));
    }

    fn settle_kind(&mut self) {
        if !self.edits.is_empty() {
            self.kind = ToolKind::Edit;
        } else if !self.commands.is_empty() {
            self.kind = ToolKind::Shell;
        }
    }

    /// `words` are a program and its arguments, or else one whole line. `key` is where the input has them.
    fn run(&mut self, words: Vec<String>, key: Option<&str>) {
        let Some(applied) = shell::applied_patch(&words) else {
            return self.commands.extend(Some(shell::command_line(&words)).filter(|line| !line.is_empty()));
        };
        self.edits.extend(patch::edits(&applied.patch));
        self.directories.extend(applied.directories);
        if applied.does_more || self.edits.is_empty() {
            self.commands.push(shell::command_line(&words));
        } else {
            self.edit_arguments.extend(key.map(String::from));
        }
    }

    fn edit(&mut self, toolbox: &Toolbox, tool: &Tool, arguments: Json, input: &str) {
        if let Manner::SpellsEdits(read) = tool.manner {
            self.edits = read(arguments);
            if !self.edits.is_empty() {
                return;
            }
        }
        if let Some(path) = first(arguments, tool.subject).1.non_blank_string() {
            let change = self.change(toolbox, tool.manner, arguments);
            self.edits.push(FileEdit::new(path, change));
        }
        if self.edits.iter().any(|edit| edit.change != TextChange::Unknown) {
            return;
        }
        let members = arguments.members().map(|(key, value)| (key.str_or_empty(), value.str_or_empty()));
        let with_patch = members.chain([("".into(), input.into())]).find(|(_, text)| patch::is_patch(text));
        if let Some((key, edits)) =
            with_patch.map(|(key, text)| (key, patch::edits(&text))).filter(|(_, edits)| !edits.is_empty())
        {
            (self.edits, self.edit_arguments) = (edits, vec![key.into_owned()]);
        }
        if let (Manner::NamesFiles(paths), true) = (tool.manner, self.edits.is_empty()) {
            self.edits.extend(paths(arguments).into_iter().map(|path| FileEdit::new(path, TextChange::Unknown)));
        }
    }

    fn change(&mut self, toolbox: &Toolbox, manner: Manner, arguments: Json) -> TextChange {
        let pair = |holder: Json| {
            first(holder, toolbox.old_text).1.as_string().zip(first(holder, toolbox.new_text).1.as_string())
        };
        let listed = ["edits", "edit", "content"].into_iter().find_map(|key| {
            let pairs = arguments.get(key).listed().map(pair).collect::<Option<Vec<_>>>();
            Some((key, pairs.filter(|all| !all.is_empty())?))
        });
        let (whole_key, whole) = first(arguments, toolbox.whole_text);
        let (change, keys) = match (manner, pair(arguments), listed, whole.as_string()) {
            (Manner::Deletes, ..) => (TextChange::Deleted(None), vec![]),
            (_, _, Some((key, pairs)), _) => (TextChange::Replaced(pairs), vec![key]),
            (_, Some(pair), ..) => (
                TextChange::Replaced(vec![pair]),
                [toolbox.old_text, toolbox.new_text].map(|keys| first(arguments, keys).0).into(),
            ),
            (Manner::Creates, .., Some(text)) => (TextChange::Created(text), vec![whole_key]),
            (.., Some(text)) => (TextChange::Written(text), vec![whole_key]),
            _ => (TextChange::Unknown, vec![]),
        };
        self.edit_arguments = keys.into_iter().map(String::from).collect();
        change
    }
}

/// The first of `keys` that the input has, with its value.
fn first<'a>(arguments: Json<'a>, keys: &'static str) -> (&'static str, Json<'a>) {
    keys.split_ascii_whitespace()
        .map(|key| (key, key.split('.').fold(arguments, Json::get)))
        .find(|(_, value)| !value.is_nil())
        .unwrap_or_default()
}

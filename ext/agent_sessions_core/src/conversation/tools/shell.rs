//! Command lines: what was run, without the shell around it, and which program that was.

use std::borrow::Cow;

use super::patch;

const SHELLS: [&str; 8] = ["bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"];
/// These only prepare for the command that matters.
const PREPARATIONS: [&str; 9] = ["cd", "pushd", "export", "unset", "set", "source", ".", "mkdir", "sleep"];
/// These run the rest of their line.
const PREFIXES: [&str; 10] = ["sudo", "env", "time", "timeout", "nice", "nohup", "exec", "command", "!", "{"];
/// For any other program, the first argument is more likely a file or a pattern.
const WITH_SUBCOMMANDS: &str = "apt apt-get aws az brew bun bundle cargo composer deno docker docker-compose dotnet fly gcloud gem gh \
git go gradle gradlew helm heroku jj just kamal kubectl make mise mix mvn npm npx pip pip3 pnpm podman poetry rails rake rbenv rustup \
swift systemctl terraform uv uvx yarn";
/// Subcommands that say nothing without the next word.
const RUNNERS: [&str; 7] =
    ["bundle exec", "npm run", "pnpm run", "pnpm exec", "uv run", "poetry run", "docker compose"];
/// Options before a subcommand whose value is the next word.
const OPTIONS_WITH_VALUES: [&str; 9] = ["-C", "-c", "-f", "-n", "-R", "--git-dir", "--prefix", "--filter", "--context"];

/// A patch that a command hands to `apply_patch`.
pub struct AppliedPatch {
    pub patch: String,
    /// The folders that it enters with `cd` before that, in order.
    pub directories: Vec<String>,
    /// Whether the command does anything else.
    pub does_more: bool,
}

/// One line from a program and its arguments, or from one word that is a line already.
pub fn command_line(words: &[String]) -> String {
    match words {
        [line] => {
            let starts_with_a_shell = line.split_whitespace().next().is_some_and(is_shell);
            let is_one_command = || commands(line).nth(1).is_none();
            let words = (starts_with_a_shell && is_one_command()).then(|| shlex::split(line)).flatten();
            words.as_deref().and_then(script).unwrap_or(line).to_owned()
        }
        _ => script(words).map_or_else(|| joined(words), str::to_owned),
    }
}

/// The program that matters most in a line, with its subcommand: `git push` for `cd app && git push -f`.
pub fn program(line: &str) -> Option<String> {
    let mut named = commands(line).filter_map(name_of).peekable();
    let first = named.peek().cloned();
    named.find(|name| !PREPARATIONS.contains(&name.as_str())).or(first)
}

pub fn applied_patch(words: &[String]) -> Option<AppliedPatch> {
    if !words.iter().any(|word| word.contains('*') && word.contains(patch::BEGIN)) {
        return None;
    }
    let is_applier = |word: &str| matches!(base_name(word), "apply_patch" | "applypatch");
    if let [program, text] = words
        && is_applier(program)
    {
        return Some(AppliedPatch { patch: text.clone(), directories: Vec::new(), does_more: false });
    }
    let line = command_line(words);
    let (before, rest) = line.split_at(line.find(patch::BEGIN)?);
    let is_here_document = before.contains("<<");
    let steps = Vec::from_iter(
        commands(if is_here_document { before } else { &line }).map(|step| Vec::from_iter(shlex::Shlex::new(step))),
    );
    let opens_with = |step: &[String], test: &dyn Fn(&str) -> bool| {
        step.first().is_some_and(|word| test(word.split("<<").next().unwrap_or(word)))
    };
    let place = steps.iter().position(|step| opens_with(step, &is_applier))?;
    let directories = Vec::from_iter(
        steps[..place]
            .iter()
            .filter(|step| opens_with(step, &|word| word == "cd"))
            .filter_map(|step| step.get(1).cloned()),
    );
    // The one word after a here document is its terminator.
    let goes_on = is_here_document
        && rest.split_once(patch::END).is_some_and(|(_, after)| after.split_whitespace().nth(1).is_some());
    let patch = if is_here_document { rest.to_owned() } else { steps[place].get(1)?.clone() };
    Some(AppliedPatch { patch, does_more: goes_on || steps.len() > directories.len() + 1, directories })
}

/// What a shell is given to run, as in `bash -lc SCRIPT`.
fn script(words: &[String]) -> Option<&str> {
    let [shell, options @ .., last_option, script] = words else { return None };
    let is_option = |word: &String| word.starts_with('-');
    let takes_script = matches!(last_option.as_str(), "/c" | "/C" | "-Command")
        || (is_option(last_option) && !last_option.starts_with("--") && last_option.ends_with('c'));
    (is_shell(shell) && takes_script && options.iter().all(is_option)).then_some(script)
}

fn is_shell(word: &str) -> bool {
    SHELLS.contains(&base_name(word))
}

fn base_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn joined(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| shlex::try_quote(word).unwrap_or(Cow::Borrowed(word)))).join(" ")
}

/// Splits a line into simple commands, at operators, brackets and line ends that are not quoted.
fn commands(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut previous, mut in_comment) = (None, ' ', false);
    let is_boundary = move |character: char| {
        let before = std::mem::replace(&mut previous, character);
        match (quote, character) {
            _ if in_comment => in_comment = character != '\n',
            // An escaped character is plain text, and an escaped backslash escapes nothing after it.
            _ if before == '\\' && quote != Some('\'') => {
                previous = '_';
                return false;
            }
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            (None, '"' | '\'') => quote = Some(character),
            (None, '#') => in_comment = before.is_whitespace(),
            _ => {}
        }
        quote.is_none() && !in_comment && ";&|()\n".contains(character) && before != '>'
    };
    line.split(is_boundary).filter(|command| !command.trim().is_empty())
}

fn name_of(command: &str) -> Option<String> {
    let is_before_program = |word: &String| {
        PREFIXES.contains(&word.as_str())
            || word.is_empty()
            || word.contains('=')
            || word.starts_with('-')
            || word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok()
    };
    let mut words = shlex::Shlex::new(command).skip_while(is_before_program);
    let mut name = base_name(&words.next()?).to_owned();
    if name.starts_with("python") && words.next().is_some_and(|option| option == "-m") {
        return Some(format!("{name} -m {}", words.next().unwrap_or_default()));
    }
    let mut takes_more = WITH_SUBCOMMANDS.split(' ').any(|known| known == name);
    while takes_more && let Some(word) = words.next() {
        if OPTIONS_WITH_VALUES.contains(&word.as_str()) {
            words.next();
        } else if !word.is_empty() && !word.starts_with(['-', '+']) && !word.contains(['=', '>', '<']) {
            name = format!("{name} {}", base_name(&word));
            takes_more = RUNNERS.contains(&name.as_str());
        }
    }
    Some(name)
}

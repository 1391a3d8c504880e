//! The ways to spell one model. Only a difference that cannot change the price is passed over.

/// A name in lower case, without who serves it and how: `us.anthropic.claude-opus-4-6-v1:0[1m]`, `openai/gpt-5`.
pub fn plain(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let mut name = name.rsplit('/').next().unwrap_or_default().trim_end_matches("[1m]");
    if let Some((_, on_bedrock)) = name.split_once("anthropic.") {
        name = on_bedrock.trim_end_matches(":0").trim_end_matches("-v1").trim_end_matches("-v2");
    }
    // Thinking is a setting of Claude's. Other makers sell it as a model.
    if name.starts_with("claude-") { name.trim_end_matches("-thinking") } else { name }.to_owned()
}

/// Whether two plain names have the same words and version, as `claude-4.5-haiku` and `claude-haiku-4-5` do.
pub fn are_the_same(one: &str, other: &str) -> bool {
    in_order(words(one)) == in_order(words(other))
}

/// Whether they are the same but for a date, `latest` or `preview` at the end.
pub fn are_releases_of_one(one: &str, other: &str) -> bool {
    in_order(without_release(words(one))) == in_order(without_release(words(other)))
}

/// Whether a user who gave a price for `given` means `model` too. A date or a provider in `given` is taken as meant.
pub fn stands_for(given: &str, model: &str) -> bool {
    let (given, model) = (given.to_lowercase(), plain(model));
    are_the_same(&given, &model) || in_order(words(&given)) == in_order(without_release(words(&model)))
}

fn words(name: &str) -> Vec<&str> {
    name.split(['-', '.', '@']).collect()
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_release(mut words: Vec<&str>) -> Vec<&str> {
    let numbers = words.iter().rev().take_while(|word| word.len() >= 2 && is_number(word));
    // Two digits alone are a version, as in `grok-4.20`.
    if numbers.clone().map(|number| number.len()).sum::<usize>() > 2 {
        words.truncate(words.len() - numbers.count());
    }
    words.pop_if(|word| matches!(*word, "latest" | "preview"));
    words
}

/// The other words in order of the alphabet, then the version. Version 4.0 is version 4.
fn in_order(words: Vec<&str>) -> Vec<&str> {
    let (mut version, mut others): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| is_number(word));
    version.pop_if(|number| *number == "0");
    others.sort_unstable();
    [others, version].concat()
}

//! What stands between a name and its value.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::{after, before, leading, pattern};
use crate::runtime::Lazy;

const LONGEST_LINK: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// `name = value` or `name: value`.
    Assign,
    /// The value is in a field of its own, or in a block of text: nothing else could stand there.
    Field,
    /// The value to use when a variable is not set, as in `ENV.fetch("NAME") { "value" }`.
    Fallback,
    /// The value is on a later line, where other things can follow a name too.
    NextLine,
    /// The first of several values.
    List,
    /// `<name>value</name>`.
    Element,
    /// `call("name", "value")` or `name("value")`.
    Argument,
    /// `| name | value |`.
    Cell,
    Space,
}

/// Signs for the parts that several links have, beside those of [`pattern::expand`].
const SIGNS: [(char, &str); 4] = [
    // The end of a name and an operator that assigns.
    ('≔', r#"(?:["'`]\]?|\]|\*\*)?[ \t]*(?::=|=>|\?=|\|\|=?|\?\?|:-|:\*\*|:|=)[ \t]*"#),
    // What comes between the name of a variable and its fallback.
    (
        '∨',
        concat!(
            r#"(?:["']?\) *(?:\{|do|\{ *\|\w+\|)·*"#,
            r#"|["']?[\])](?:\.presence)?·*(?:\|\|=?|or|\?\?|\?:)·*"#,
            r#"|["'], *default *[:=] *|["']\)\.unwrap_or\()"#,
        ),
    ),
    // A field that says more about the value.
    ('…', r#"["']?(?i:type|description|sensitive|enabled|version)["']? *[:=] *(?:"[^"\n]*"|\w+),?·*"#),
    ('·', r"(?:[ \t]|⏎)"),
];

/// Tried in order.
const LINKS: [(Link, &str); 19] = [
    // Kubernetes, Postman, HAR, CloudFormation and .NET settings; then Terraform and `gh secret set`.
    (Link::Field, r#"(?:["']?,?·+|["']?,)(?:…){0,2}["']?(?:value|Value|ParameterValue)["']? *[:=] *"#),
    (Link::Field, r#"["']?[ :=]*\{·*(?:…){0,3}["']?(?:value|default)["']? *[:=] *"#),
    (Link::Field, r#"["']? +(?:--type +\w+ +)?(?:--value|--body|--secret-string|-b)[ =]+"#),
    // YAML's block scalars, heredocs and Python's long strings.
    (Link::Field, r#"≔(?:[|>][-+]?|<<[~-]?["']?[A-Z]+["']?(?:\.\w+)*|"""|''')⏎"#),
    (Link::Assign, r#"["']?: *&?(?:'static )?(?:[sS]tr|[sS]tring|SecretStr|Optional\[str\]) *=·*"#),
    (Link::Fallback, r#"∨["']"#),
    (
        Link::Fallback,
        r#"≔(?:["']?<%= *)?(?:ENV|[\w.]*(?i:env|environ))(?:\.fetch|\.get)?[(\[]["']\w+(?:∨|["'],·*)["']"#,
    ),
    (Link::Fallback, r#"≔process\.env\.\w+·*(?:\|\||\?\?)·*["']"#),
    (Link::List, r#"≔\[·*["']"#),
    (Link::List, r#"["']?:⏎- +"#),
    (Link::NextLine, r#"(?:≔\(?|["'],|\()?⏎(?:(?:```\w*)?⏎){0,3}"#),
    // YAML's tags and anchors.
    (Link::Field, r": +(?:!!str|&[a-z_]+) +"),
    (Link::Assign, "≔"),
    (Link::Element, r"</(?:key|name)>·*<(?:string|value)>"),
    (Link::Element, r#"["']?>(?:<!\[CDATA\[|⏎)?"#),
    (Link::Argument, r#"["']?, *|\("#),
    (Link::Cell, r"(?:`|\*\*)? +(?:\||\xE2\x94\x82) +"),
    (Link::Space, r#"["'`]? +(?:for [\w.@-]+ )?(?:is|to):? +"#),
    (Link::Space, r#"["'`]?[ \t]+"#),
];

static PATTERNS: Lazy<Regex> = Lazy::new(|| {
    let written_out = LINKS.map(|(_, link)| {
        let link = SIGNS.iter().fold(link.to_owned(), |link, (sign, meaning)| link.replace(*sign, meaning));
        pattern::expand(&format!("^(?:{link})"))
    });
    let any_bytes = syntax::Config::new().utf8(false);
    Regex::builder().syntax(any_bytes).build_many(&written_out).expect("constant patterns compile")
});

/// The link at the start of `text`, which follows a name, and the text of that link.
pub fn find(text: &[u8]) -> Option<(Link, &[u8])> {
    let found = PATTERNS.find(before(text, LONGEST_LINK))?;
    let (link, _) = *LINKS.get(found.pattern().as_usize())?;
    let matched = before(text, found.end());
    // These look at the quote that opens the value, to be sure that it is a string.
    let has_quote = matches!((link, matched), (Link::Fallback | Link::List, [.., b'"' | b'\'']));
    Some((link, before(matched, matched.len() - usize::from(has_quote))))
}

/// A cheap test that spares most names the patterns.
pub fn could_start(text: &[u8]) -> bool {
    match text {
        [b'"', b':', b'{', rest @ ..] => rest.starts_with(b"\"value\""),
        [b'"', b':', b'0'..=b'9' | b'n' | b't' | b'f', ..] => false,
        [b' ', b'a'..=b'z', b'a'..=b'z', b'a'..=b'z', ..] => {
            let word = leading(after(text, 1), 16, |byte| byte.is_ascii_lowercase());
            word.len() >= 12 || matches!(word, b"value" | b"for") || text.get(word.len() + 1) > Some(&b' ')
        }
        // A path, as in `password::Hash`.
        [b':', b':', ..] => false,
        [b')', b' ', b'|' | b'{', ..] | [b'<', b'/', ..] => true,
        [first, ..] => b"\"'`]* \t\r\n:=?|>(,".contains(first),
        [] => false,
    }
}

//! The object that a log's edits build. A value stays as its text until an edit reaches into it.

use indexmap::IndexMap;

use crate::json::{Json, Parser, quote};
use crate::limits::MAX_RECORDS;

/// Each step parses what lies below it once more. VS Code's own paths have three or four.
const MAX_STEPS: usize = 16;

pub enum Step {
    Key(String),
    Index(usize),
}

pub struct Edit {
    path: Vec<Step>,
    change: Change,
}

enum Change {
    Set(Node),
    /// Cuts a list to a length, if there is one, and appends to it.
    Splice(Option<usize>, Vec<Node>),
}

#[derive(Default)]
enum Node {
    #[default]
    Absent,
    Text(Box<str>),
    Object(IndexMap<String, Node>),
    List(Vec<Node>),
}

impl Edit {
    /// `None` for a line that is no edit.
    pub fn of(record: Json) -> Option<Self> {
        let [kind, keys, value, length] = record.pick(["kind", "k", "v", "i"]);
        let index = |number: Json| usize::try_from(number.integer()?).ok();
        let change = match kind.integer()? {
            0 => return value.is_object().then(|| Self { path: Vec::new(), change: Change::Set(Node::of(value)) }),
            1 => Change::Set(Node::of(value)),
            2 if value.is_array() || value.is_nil() => {
                let length = if length.is_nil() { None } else { Some(index(length)?) };
                Change::Splice(length, value.items().map(Node::of).collect())
            }
            3 => Change::Set(Node::Absent),
            _ => return None,
        };
        let step = |key: Json| key.as_string().map(Step::Key).or_else(|| index(key).map(Step::Index));
        let path = keys.items().map(step).collect::<Option<Vec<_>>>()?;
        (1..=MAX_STEPS).contains(&path.len()).then_some(Self { path, change })
    }

    /// Whether it can change this member of the session.
    pub fn bears_on(&self, member: &str) -> bool {
        self.path.first().is_none_or(|step| matches!(step, Step::Key(key) if key == member))
    }
}

#[derive(Default)]
pub struct State {
    root: Node,
    /// How many items have been made up, for those of lines that were lost.
    gaps: usize,
}

impl State {
    /// `false` if it changes something that is not there. A missing item gets a blank in its place, so that the
    /// indexes of later edits still mean the same turns.
    pub fn apply(&mut self, Edit { path, change }: Edit) -> bool {
        let (before, mut node, gaps) = (self.gaps, &mut self.root, &mut self.gaps);
        for step in path {
            let inner = match step {
                Step::Key(key) => node.members().map(|members| members.entry(key).or_default()),
                Step::Index(index) => {
                    node.items().and_then(|items| pad(items, index.saturating_add(1), gaps)?.get_mut(index))
                }
            };
            let Some(inner) = inner else { return false };
            node = inner;
        }
        match change {
            Change::Set(value) => *node = value,
            Change::Splice(length, more) => {
                let Some(items) = node.items().and_then(|items| pad(items, length.unwrap_or(0), gaps)) else {
                    return false;
                };
                items.truncate(length.unwrap_or(usize::MAX));
                items.extend(more);
            }
        }
        *gaps == before
    }

    /// Each item of the list `member` as JSON. A blank is `{}`.
    pub fn list(&self, member: &str) -> Box<dyn ExactSizeIterator<Item = String> + '_> {
        if let Node::Object(members) = &self.root
            && let Some(Node::List(items)) = members.get(member)
        {
            return Box::new(items.iter().map(|item| item.json().unwrap_or_else(|| "{}".into())));
        }
        let items = self.with_member(member, |list| list.listed().map(|item| item.source().to_owned()).collect());
        Box::new(Vec::into_iter(items))
    }

    pub fn with_member<T>(&self, member: &str, look: impl FnOnce(Json) -> T) -> T {
        let mut parser = Parser::default();
        match &self.root {
            Node::Text(text) => look(parser.parse(text).unwrap_or_default().get(member)),
            Node::Object(members) => {
                look(parser.parse(&members.get(member).and_then(Node::json).unwrap_or_default()).unwrap_or_default())
            }
            _ => look(Json::default()),
        }
    }
}

fn pad<'a>(items: &'a mut Vec<Node>, length: usize, gaps: &mut usize) -> Option<&'a mut Vec<Node>> {
    let missing = length.saturating_sub(items.len());
    *gaps = gaps.checked_add(missing).filter(|all| *all <= MAX_RECORDS)?;
    items.resize_with(items.len() + missing, Node::default);
    Some(items)
}

impl Node {
    fn of(value: Json) -> Self {
        if value.is_nil() { Self::Absent } else { Self::Text(value.source().into()) }
    }

    /// Takes a text apart by one level, if it is an object or a list.
    fn open(&mut self) {
        let Self::Text(text) = self else { return };
        let mut parser = Parser::default();
        let value = parser.parse(text).unwrap_or_default();
        if value.is_object() {
            *self = Self::Object(value.members().map(|(key, value)| (key.text_or_empty(), Self::of(value))).collect());
        } else if value.is_array() {
            *self = Self::List(value.items().map(Self::of).collect());
        } else {
            *self = Self::Absent;
        }
    }

    fn members(&mut self) -> Option<&mut IndexMap<String, Self>> {
        self.open();
        if let Self::Absent = self {
            *self = Self::Object(IndexMap::new());
        }
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    fn items(&mut self) -> Option<&mut Vec<Self>> {
        self.open();
        if let Self::Absent = self {
            *self = Self::List(Vec::new());
        }
        if let Self::List(items) = self { Some(items) } else { None }
    }

    fn json(&self) -> Option<String> {
        Some(match self {
            Self::Absent => return None,
            Self::Text(text) => text.to_string(),
            Self::Object(members) => {
                let present =
                    members.iter().filter_map(|(key, value)| Some(format!("{}:{}", quote(key), value.json()?)));
                format!("{{{}}}", Vec::from_iter(present).join(","))
            }
            Self::List(items) => {
                let all = items.iter().map(|item| item.json().unwrap_or_else(|| "null".into()));
                format!("[{}]", Vec::from_iter(all).join(","))
            }
        })
    }
}

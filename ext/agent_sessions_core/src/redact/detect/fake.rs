//! Fake secrets, made at run time so that none is ever committed.

use regex::{Captures, Regex};

const SHAPES: &str = include_str!("../../../../../fixtures/secret_shapes.txt");

/// A secret and the text that holds it.
pub struct Fake {
    pub text: String,
    pub secret: String,
}

pub struct Faker {
    random: fastrand::Rng,
    field: Regex,
}

impl Faker {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), field: Regex::new(r"\{([aubhdCl])(\d+)\}").unwrap() }
    }

    /// Fills in a shape, in the notation of `fixtures/secret_shapes.txt`.
    pub fn fake(&mut self, shape: &str) -> Fake {
        let filled = self.marked(shape);
        let secret = filled.split(['«', '»']).nth(1).unwrap_or(&filled).to_owned();
        Fake { text: filled.replace(['«', '»'], ""), secret }
    }

    /// Fills in a shape and keeps the marks around its secrets.
    pub fn marked(&mut self, shape: &str) -> String {
        let filled = self.field.replace_all(shape, |field: &Captures| {
            let alphabet = alphabet(&field[1]);
            let pick = |_| alphabet[self.random.usize(..alphabet.len())];
            (0..field[2].parse().unwrap()).map(pick).collect::<String>()
        });
        filled.into_owned()
    }

    pub fn text(&mut self, shape: &str) -> String {
        self.fake(shape).text
    }

    pub fn private_key(&mut self) -> String {
        let marker = |edge| format!("-----{edge} RSA PRIVATE KEY-----");
        self.text(&format!("{}\n{}{{b30}}==\n{}", marker("BEGIN"), "{b64}\n".repeat(6), marker("END")))
    }
}

/// Each kind with one of its shapes.
pub fn shapes() -> impl Iterator<Item = (&'static str, &'static str)> {
    SHAPES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

fn alphabet(name: &str) -> Vec<char> {
    let (small, capital, more) = match name {
        "a" => (26, 26, ""),
        "u" => (26, 26, "-_"),
        "b" => (26, 26, "+/"),
        "h" => (6, 0, ""),
        "l" => (26, 0, ""),
        "C" => (0, 26, ""),
        _ => (0, 0, ""),
    };
    let letters = ('a'..='z').take(small).chain(('A'..='Z').take(capital));
    letters.chain('0'..='9').chain(more.chars()).collect()
}

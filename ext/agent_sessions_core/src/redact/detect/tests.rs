use super::fake::{Faker, shapes};
use super::*;

fn found(text: &str) -> Vec<(&'static str, String)> {
    let mut decoded = Decoded::default();
    decoded.read(text.as_bytes());
    let secret = |finding: &Finding| String::from_utf8_lossy(&finding.secret(&decoded)).into_owned();
    scan(&decoded).iter().map(|finding| (finding.kind, secret(finding))).collect()
}

fn in_json(text: &str) -> String {
    format!(r#"{{"text":{},"id":"0123456789abcdefABCDEF0123"}}"#, serde_json::Value::from(text))
}

/// The text as it is, in a JSON record, and in JSON inside that.
fn nestings(text: &str) -> [String; 3] {
    [text.to_owned(), in_json(text), in_json(&in_json(text))]
}

#[test]
fn every_kind_has_a_shape() {
    let missing: Vec<_> = kinds().into_iter().filter(|kind| shapes().all(|(shaped, _)| shaped != *kind)).collect();
    assert_eq!(missing, [PRIVATE_KEY]);
}

#[test]
fn finds_every_shape_in_any_surroundings() {
    let mut faker = Faker::new(1);
    for (kind, shape) in shapes() {
        for around in
            ["§", "first\n§\nlast", "\t§, then", "use `§`.", "(§)", "\x1b[31m§\x1b[0m", "鍵は § です", "x\n-§"]
        {
            let fake = faker.fake(shape);
            for text in nestings(&around.replace('§', &fake.text)) {
                assert_eq!(found(&text), [(kind, fake.secret.clone())], "{text}");
            }
        }
    }
}

#[test]
fn a_provider_names_its_key_whatever_it_is_assigned_to() {
    let key = Faker::new(2).text("ghp_{a36}");
    for around in ["TOKEN=§", "Authorization: token §", "https://x:§@host.test", "?a=1%26key%3D§", "/tmp/§/a"] {
        assert_eq!(found(&around.replace('§', &key)), [("github-token", key.clone())], "{around}");
    }
}

#[test]
fn finds_a_key_that_escapes_or_colours_break_up() {
    let body = Faker::new(3).text("{a36}");
    for prefix in [r"\u0067hp_", r"ghp\_", "\x1b[01;31mghp_\x1b[m\x1b[K", r"ghp_\u001b[0m"] {
        assert_eq!(found(&format!("{prefix}{body}")), [("github-token", format!("ghp_{body}"))]);
    }
}

#[test]
fn finds_values_by_their_names() {
    let mut faker = Faker::new(4);
    let mut missed = Vec::new();
    for shape in include_str!("assigned.txt").lines() {
        let fake = faker.fake(&shape.replace('⏎', "\n"));
        for text in nestings(&fake.text) {
            if !found(&text).iter().map(|(_, secret)| secret).eq([&fake.secret]) {
                missed.push((found(&text), text));
            }
        }
    }
    assert_eq!(missed, []);
}

#[test]
fn a_quoted_value_runs_past_an_escaped_quote() {
    let password = Faker::new(4).text("{a4}{d2}\"{a4}");
    for text in nestings(&serde_json::json!({ "password": password }).to_string()) {
        assert_eq!(found(&text), [(PASSWORD, password.clone())], "{text}");
    }
}

#[test]
fn leaves_code_ids_and_placeholders_alone() {
    let mut faker = Faker::new(5);
    let texts = include_str!("harmless.txt").lines().flat_map(|shape| nestings(&faker.text(&shape.replace('⏎', "\n"))));
    let flagged: Vec<_> = texts.filter(|text| !found(text).is_empty()).collect();
    assert_eq!(flagged, [""; 0]);
}

#[test]
fn leaves_prefixes_inside_encoded_data_alone() {
    let mut faker = Faker::new(6);
    for shape in
        ["{u200}-sk-{u200}", "{b200}/AKIA{C16}/{b200}", "{u200}_ghp_{a36}-{u200}", "AIza{u900}", "{b99}+key={b40}"]
    {
        assert_eq!(found(&faker.text(shape)), [], "{shape}");
    }
    assert_eq!(found(&faker.text("{u500000} {b500000} {h500000}")), []);
}

#[test]
fn a_private_key_is_the_same_however_it_is_shown() {
    let key = Faker::new(7).private_key();
    let expected = found(&key);
    assert_eq!(expected.iter().map(|(kind, _)| *kind).collect::<Vec<_>>(), [PRIVATE_KEY]);
    for line in ["    12\t§\n", "+§\r\n", "  \"§\\n\" +\n", "§ ", "config/deploy/server.pem:7:§\n"] {
        let shown: String = key.lines().map(|text| line.replace('§', text)).collect();
        for text in nestings(&shown) {
            assert_eq!(found(&text), expected, "{text}");
        }
    }
}

#[test]
fn finds_a_private_key_that_was_cut_short() {
    let key = Faker::new(8).private_key();
    let lines: Vec<_> = key.lines().take(3).collect();
    let material = lines[1..].iter().map(|line| line.trim_start_matches('+')).collect::<String>();
    for text in nestings(&lines.join("\n")) {
        assert_eq!(found(&text), [(PRIVATE_KEY, material.clone())], "{text}");
    }
}

#[test]
fn a_preview_shows_at_most_a_third() {
    let mut faker = Faker::new(9);
    for (kind, shape) in shapes() {
        let secret = faker.fake(shape).secret;
        let shown = preview(kind, secret.as_bytes()).replace('*', "");
        assert!(shown.len() * 3 <= secret.len(), "{kind}: {shown}");
    }
}

#[test]
fn any_bytes_give_ordered_ranges_inside_the_source() {
    let mut faker = Faker::new(10);
    let mut random = fastrand::Rng::with_seed(10);
    let shapes: Vec<_> = include_str!("assigned.txt").lines().chain(shapes().map(|(_, shape)| shape)).collect();
    let mut decoded = Decoded::default();
    for _ in 0..3000 {
        let mut source = Vec::new();
        for _ in 0..4 {
            let piece = in_json(&faker.text(shapes[random.usize(..shapes.len())])).into_bytes();
            source.extend(&piece[random.usize(..12)..random.usize(12..=piece.len())]);
            source.push(random.u8(..));
        }
        decoded.read(&source);
        let mut end = 0;
        for finding in scan(&decoded) {
            let range = decoded.source_range(finding.range);
            assert!(end <= range.start && range.start < range.end && range.end <= source.len());
            end = range.end;
        }
    }
}

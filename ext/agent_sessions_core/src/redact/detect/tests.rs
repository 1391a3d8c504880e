use super::fake::{Faker, shapes};
use super::*;
use crate::model::{Part, PartKind};

fn found(text: &str) -> Vec<(&'static str, String)> {
    let mut decoded = Decoded::default();
    decoded.read(text.as_bytes());
    let secret = |finding: &Finding| String::from_utf8_lossy(&finding.secret(&decoded)).into_owned();
    scan(&decoded).findings.iter().map(|finding| (finding.kind, secret(finding))).collect()
}

/// What each finding covers of `text`.
fn hidden(text: &str) -> Vec<(&'static str, String)> {
    let mut decoded = Decoded::default();
    decoded.read(text.as_bytes());
    let covered = |finding: Finding| (finding.kind, text[decoded.source_range(finding.range)].to_owned());
    scan(&decoded).findings.into_iter().map(covered).collect()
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

/// What tools put before each line of a file.
const MARGINS: [&str; 11] =
    ["", "    12\t", "    12→", "12:", "L12: ", "00012| ", "config/app.yml:12:", "app.yml-12-", "+", "-", "web-1  | "];

fn with_margin(margin: &str, text: &str) -> String {
    text.split('\n').map(|line| format!("{margin}{line}")).collect::<Vec<_>>().join("\n")
}

fn secrets_in(text: &str) -> Vec<String> {
    found(text).into_iter().map(|(_, secret)| secret).collect()
}

#[test]
fn finds_values_by_their_surroundings_behind_any_margin() {
    let mut faker = Faker::new(4);
    let mut missed = Vec::new();
    for shape in include_str!("assigned.txt").lines() {
        let marked = faker.marked(&shape.replace('⏎', "\n"));
        // A wrapped secret is its letters, without what is between its lines.
        let pieces = marked.split(['«', '»']).skip(1).step_by(2);
        let expected: Vec<String> = pieces.map(|secret| secret.replace("\" \\\n  \"", "").replace('\n', "")).collect();
        for margin in MARGINS {
            for text in nestings(&with_margin(margin, &marked.replace(['«', '»'], ""))) {
                if secrets_in(&text) != expected {
                    missed.push((secrets_in(&text), text));
                    break;
                }
            }
        }
    }
    assert_eq!(missed, []);
}

#[test]
fn finds_a_key_wherever_it_is_wrapped() {
    let mut faker = Faker::new(11);
    for (name, shape) in [("", "sk-proj-{a95}"), ("", "ghp_{a36}"), ("secret_key_base: ", "{h128}")] {
        let key = faker.text(shape);
        for at in 8..key.len() - 8 {
            for margin in MARGINS {
                let text = with_margin(margin, &format!("{name}{}\n{}\nnext: line", &key[..at], &key[at..]));
                assert_eq!(secrets_in(&text), [key.as_str()], "{text}");
            }
        }
    }
}

#[test]
fn the_line_after_a_key_is_not_always_its_tail() {
    let mut faker = Faker::new(12);
    let key = faker.text("ghp_{a36}");
    for next in ["done", "200", "x86_64", "S3_BUCKET2=shop", "{h40}", "2026-01-02", "v2/a.rb:12: warning", "README.md"]
    {
        assert_eq!(secrets_in(&format!("{key}\n{}\n", faker.text(next))), [key.as_str()], "{next}");
    }
}

#[test]
fn finds_secrets_in_base64() {
    let mut faker = Faker::new(13);
    let key = faker.private_key();
    let account = format!("{:#}", serde_json::json!({ "type": "service_account", "private_key": key }));
    let address = faker.text("postgres://shop:{a12}{d2}@db/shop");
    for (kind, plain) in [(PRIVATE_KEY, key), (PRIVATE_KEY, account), (URL_PASSWORD, address)] {
        let encoded = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, plain);
        let lines: Vec<_> = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
        for shown in [encoded.clone(), lines.join("\n")] {
            let text = format!("data:\n  file: {shown}\nkind: Secret");
            assert_eq!(hidden(&text), [(kind, shown)]);
        }
    }
}

#[test]
fn finds_a_private_key_that_lacks_a_marker() {
    let mut faker = Faker::new(14);
    let key = faker.private_key();
    let lines: Vec<_> = key.lines().collect();
    let unmarked = faker.text("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC{a32}\n{a64}\n{a22}==");
    for part in [lines[..5].join("\n"), lines[3..].join("\n"), unmarked] {
        for margin in ["", "    12→", "config/deploy/certificates/production/server.pem:12:"] {
            let shown = with_margin(margin, &part);
            assert_eq!(hidden(&format!("first\n{shown}\nlast")), [(PRIVATE_KEY, shown[margin.len()..].to_owned())]);
        }
    }
}

#[test]
fn a_long_value_is_found_to_its_end() {
    let mut faker = Faker::new(15);
    for shape in ["API_TOKEN=«{h30000}»", "api_token: \"«{h30000}»\"", "«eyJ{a33}.eyJ{a30000}.{a43}»"] {
        let fake = faker.fake(shape);
        assert_eq!(secrets_in(&fake.text), [fake.secret]);
    }
}

#[test]
fn repeated_anchors_hide_nothing_after_them() {
    let mut faker = Faker::new(16);
    for (anchor, shape) in
        [("password:", "password: «{a9}{d2}»"), ("sk-", "«sk-{h32}»"), ("mysql ", "mysql -p«{a9}{d2}»")]
    {
        let fake = faker.fake(shape);
        assert_eq!(secrets_in(&format!("{} {}", anchor.repeat(2000), fake.text)), [fake.secret]);
    }
}

#[test]
fn finds_keys_around_and_inside_any_terminal_code() {
    let mut faker = Faker::new(17);
    let (key, linked) = (faker.text("ghp_n{a35}"), faker.text("npm_{a36}"));
    for code in ["\x1b]8;;§\x07", "\x1b]8;;§\x1b\\", "\x1bP1$r§\x1b\\", "\x1b_§\x1b\\\x1b7\x1b[2 q\u{200b}"] {
        for text in nestings(&format!("{}{}{}", &key[..4], code.replace('§', &format!(" {linked}")), &key[4..])) {
            assert_eq!(secrets_in(&text), [key.as_str(), &linked], "{text}");
        }
    }
}

#[test]
fn a_result_is_read_in_the_light_of_its_call() {
    let mut faker = Faker::new(18);
    for (command, shape) in [
        ("cat config/master.key", "«{h32}»"),
        ("cat config/credentials/production.key config/database.yml", "«{h32}»default: &default"),
        (r#"{"file_path":"/srv/shop/config/master.key"}"#, "     1→«{h32}»\n"),
        ("bin/rails secret", "Exit code: 0\nOutput:\n«{h128}»\n"),
        ("heroku config:get DB_PASSWORD", r#"{"output":"«{a12}{d2}»\n"}"#),
        ("echo $STRIPE_API_KEY", "«{a32}»"),
        ("md5 -q Gemfile", "{h32}"),
        ("md5sum config/master.key", "{h32}  config/master.key"),
        ("echo $HOSTNAME", "{a32}"),
    ] {
        let fake = faker.fake(shape);
        let part = |kind, id: &str, text: &str| Part { kind, call_id: Some(id.into()), ..Part::text(text.to_owned()) };
        let (mut dialogue, mut decoded) = (Dialogue::default(), Decoded::default());
        dialogue.scan(&part(PartKind::ToolUse, "asked", command), &mut decoded);
        assert_eq!(dialogue.scan(&part(PartKind::ToolResult, "other", &fake.text), &mut decoded), []);
        let findings = dialogue.scan(&part(PartKind::ToolResult, "asked", &fake.text), &mut decoded);
        let secrets: Vec<_> = findings.iter().map(|finding| finding.secret(&decoded)).collect();
        assert_eq!(secrets, Vec::from_iter(shape.contains('«').then_some(fake.secret.as_bytes())), "{command}");
    }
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
        for finding in scan(&decoded).findings {
            let range = decoded.source_range(finding.range);
            assert!(end <= range.start && range.start < range.end && range.end <= source.len());
            end = range.end;
        }
    }
}

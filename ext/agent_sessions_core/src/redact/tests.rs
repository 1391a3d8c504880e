use super::*;
use crate::redact::detect::fake::Faker;

fn redactor(rules: Rules, project: &str, texts: &[&str]) -> Redactor {
    let mut survey = Survey::new(rules);
    survey.read_own_path(project);
    texts.iter().for_each(|text| survey.read(text));
    survey.finish().unwrap()
}

fn redacted(texts: &[&str]) -> Vec<String> {
    let mut redactor = redactor(Rules { secrets: true, ..Rules::default() }, "", texts);
    texts.iter().map(|text| redactor.text(text).into_owned()).collect()
}

fn anonymized(project: &str, text: &str) -> String {
    redactor(Rules { anonymize: true, ..Rules::default() }, project, &[text]).text(text).into_owned()
}

fn with_pattern(pattern: &str) -> Redactor {
    let patterns = Patterns::new(&[pattern.to_owned()]).unwrap();
    redactor(Rules { patterns, ..Rules::default() }, "", &[])
}

#[test]
fn one_secret_has_one_placeholder() {
    let mut faker = Faker::new(1);
    let (first, second) = (faker.text("ghp_{a36}"), faker.text("ghp_{a36}"));
    assert_eq!(
        redacted(&[&format!("{first} {second}"), &format!(r#"{{"a":"x\n{first}\n"}}"#)]),
        ["[REDACTED:github-token:1] [REDACTED:github-token:2]", r#"{"a":"x\n[REDACTED:github-token:1]\n"}"#]
    );
}

#[test]
fn a_secret_is_removed_from_earlier_text() {
    let password = Faker::new(2).text("{a6}{d2}");
    assert_eq!(
        redacted(&[&format!("mysql -p{password}"), &format!("DB_PASSWORD={password}")]),
        ["mysql -p[REDACTED:password:1]", "DB_PASSWORD=[REDACTED:password:1]"]
    );
}

#[test]
fn a_short_secret_is_removed_only_where_it_is_recognised() {
    let password = Faker::new(3).text("{a5}{d2}");
    assert_eq!(
        redacted(&[&format!("DB_PASSWORD={password} {password}")]),
        [format!("DB_PASSWORD=[REDACTED:password:1] {password}")]
    );
}

#[test]
fn other_spellings_of_a_secret_are_removed() {
    let mut faker = Faker::new(4);
    let (token, password, key) = (faker.text("ghp_{a36}"), faker.text("{a9}"), faker.private_key());
    let whole = format!("{token} ftp://a:{password}%21@host {key}");
    let pieces = format!("{}… {password}! {}", &token[..25], key.lines().nth(3).unwrap());
    assert_eq!(
        redacted(&[&pieces, &whole])[0],
        "[REDACTED:github-token:1]… [REDACTED:url-password:1] [REDACTED:private-key:1]"
    );
}

#[test]
fn a_known_secret_is_removed_where_it_is_wrapped() {
    let key = Faker::new(6).text("{h128}");
    let wrapped = format!("1→{}\n2→{}\n3→{}.", &key[..60], &key[60..125], &key[125..]);
    assert_eq!(redacted(&[&wrapped, &format!("SECRET_KEY_BASE={key}")])[0], "1→[REDACTED:generic-secret:1].");
}

#[test]
fn counts_distinct_values_by_kind() {
    let mut faker = Faker::new(5);
    let text = faker.text("npm_{a36} ghp_{a36} ghp_{a36} ").repeat(2);
    let mut redactor = redactor(Rules { secrets: true, ..Rules::default() }, "", &[&text]);
    redactor.text(&text);
    assert_eq!(redactor.counts(), [("github-token", 2), ("npm-token", 1)]);
}

#[test]
fn json_stays_valid_when_a_secret_has_no_closing_quote() {
    let json = Faker::new(7).text(r#"{"command":"DB_PASSWORD='{a12}{d2}"}"#);
    let mut redactor = redactor(Rules { secrets: true, ..Rules::default() }, "", &[&json]);
    assert_eq!(redactor.part_text(PartKind::ToolUse, &json), r#"{"command":"DB_PASSWORD='[REDACTED:password:1]"}"#);
}

#[test]
fn a_pattern_stays_inside_its_json_string() {
    assert_eq!(
        with_pattern("acme.*").part_text(PartKind::ToolUse, r#"{"a":"x acme \"y\"\nz","b":1}"#),
        r#"{"a":"x [REDACTED:custom:1]\nz","b":1}"#
    );
}

#[test]
fn a_pattern_matches_json_as_it_is_written_and_leaves_it_valid() {
    let json = r#"{"account": 123456789012, "member": "M-4417", "note": "a \"b\""}"#;
    for (pattern, from, to) in [
        (r"\d{12}", "123456789012", r#""§""#),
        (r"5678", "123456789012", r#""§""#),
        (r#""member": "[^"]+""#, r#""member": "M-4417""#, r#""§": "§""#),
        (r#"ber": "M-\d"#, r#"ber": "M-4"#, r#"§": "§"#),
        (r#"a \\"b\\"#, r#"a \"b\""#, "§"),
    ] {
        let expected = json.replace(from, &to.replace('§', "[REDACTED:custom:1]"));
        assert_eq!(with_pattern(pattern).part_text(PartKind::ToolResult, json), expected, "{pattern}");
        assert_eq!(with_pattern(pattern).part_text(PartKind::ToolUse, json), expected, "{pattern}");
    }
}

#[test]
fn a_pattern_runs_to_the_end_of_a_line_of_tool_output() {
    assert_eq!(
        with_pattern("acme.*").part_text(PartKind::ToolResult, "[\"an acme\", 7,\n8]"),
        "[\"an [REDACTED:custom:1]\", \"[REDACTED:custom:2]\",\n8]"
    );
}

#[test]
fn a_pattern_matches_across_terminal_codes_and_windows_line_ends() {
    assert_eq!(with_pattern("^acme$").text("ac\x1b]8;;\x07me\r\n"), "[REDACTED:custom:1]\r\n");
}

#[test]
fn a_pattern_leaves_placeholders_whole() {
    assert_eq!(with_pattern(r"\d+").laid_out("[REDACTED:jwt:12] 34"), "[REDACTED:jwt:12] [REDACTED:custom:1]");
    assert_eq!(with_pattern(r"id: .{4}").laid_out("id: [REDACTED:jwt:12] a"), "[REDACTED:custom:1] a");
}

#[test]
fn names_that_cannot_be_searched_for_are_an_error_every_time() {
    let mut survey = Survey::new(Rules { anonymize: true, ..Rules::default() });
    survey.read_own_path(&format!("/home/{}/shop", "n".repeat(400_000)));
    for _ in 0..2 {
        assert!(matches!(survey.finish(), Err(Error::CannotRedact(_))));
    }
}

#[test]
fn a_pattern_matches_a_windows_path() {
    let mut redactor = with_pattern(r"D:\\team");
    assert_eq!(redactor.text(r"in D:\team\a"), r"in [REDACTED:custom:1]\a");
    assert_eq!(redactor.part_text(PartKind::ToolUse, r#"["D:\\team\\a"]"#), r#"["[REDACTED:custom:1]\\a"]"#);
}

#[test]
fn hides_the_home_folder_and_its_owner() {
    for (text, expected) in [
        ("/Users/t.oak/a:/Users/t.oak:/Users/t.oak.", "~/a:~:~."),
        (r"x\n/Users/t.oak/a file:///Users/t.oak/a", r"x\n~/a file://~/a"),
        (r"C:\\Users\\t.oak\\a C:\Users\t.oak", r"~\\a ~"),
        ("projects/-Users-t-oak-shop %2FUsers%2Ft.oak%2Fa", "projects/-Users-[USER]-shop %2FUsers%2F[USER]%2Fa"),
        ("-rw-r--r--@ 1 t.oak  staff 12 a", "-rw-r--r--@ 1 [USER]  staff 12 a"),
        ("by T.Oak, not t.oakley", "by [USER], not t.oakley"),
        ("/home/elm/a and an elm", "/home/[USER]/a and an elm"),
    ] {
        assert_eq!(anonymized("/Users/t.oak/shop", text), expected);
    }
}

#[test]
fn hides_a_name_that_is_a_word_only_where_it_is_a_name() {
    assert_eq!(
        anonymized(
            "/home/dev/shop",
            "npm run dev >/dev/null\ndrwxr-xr-x 2 dev dev 4096 -home-dev-shop\ndev@box:/home/dev$"
        ),
        "npm run dev >/dev/null\ndrwxr-xr-x 2 [USER] [USER] 4096 -home-[USER]-shop\n[USER]@box:~$"
    );
}

#[test]
fn takes_the_name_from_the_text_when_the_project_has_none() {
    assert_eq!(anonymized("/srv/shop", "elm owns /home/elm/.ssh"), "[USER] owns ~/.ssh");
}

#[test]
fn hides_addresses() {
    assert_eq!(
        anonymized("", r"a\nfirst+tag@mail.example.org git@host.test logo@2x.png rails@7.1.0"),
        r"a\n[REDACTED:email:1] git@host.test logo@2x.png rails@7.1.0"
    );
}

use gate_secrets::{REDACTED, Redactor};

use crate::{noise, private_key};

fn line_by_line(text: &str) -> String {
    let mut redactor = Redactor::new();
    text.lines().map(|line| redactor.redact_line(line).into_owned() + "\n").collect()
}

#[test]
fn a_key_is_followed_across_lines() {
    for prefix in ["", "-", "    12\t", "app.log: "] {
        let key: String = private_key().lines().map(|line| format!("{prefix}{line}\n")).collect();
        let expected = format!("{prefix}{REDACTED}\n").repeat(5) + "after\n";
        assert_eq!(line_by_line(&(key + "after")), expected);
    }
}

#[test]
fn a_key_that_never_ends_does_not_swallow_the_stream() {
    let rest = "the build goes on\n".repeat(20) + &noise(64) + "\n";
    let header = private_key().lines().next().unwrap().to_owned();
    assert_eq!(line_by_line(&format!("{header}\n{rest}")), format!("{REDACTED}\n{rest}"));
}

#[test]
fn exact_values_go_also_when_they_overlap_or_are_escaped() {
    let many = (0..200).map(|index| format!("value-{index}-of-many"));
    let redactor = Redactor::new()
        .with_env(["first-second", "second-third", "quo\"ted\\1", "short"].map(|it| ("TOKEN", it)))
        .with_env(many.into_iter().map(|it| ("TOKEN", it)));
    let text = r#"first-second-third "quo\"ted\\1" short value-199-of-many"#;
    assert_eq!(redactor.redact(text), r#"[REDACTED] "[REDACTED]" short [REDACTED]"#);
}

#[test]
fn only_credentials_are_taken_from_an_environment() {
    let url = format!("postgres://me:{}@db/app", "in-the-url");
    let variables = [
        ("MODEL_API_KEY", "named-as-one"),
        ("DATABASE_URL", &url),
        ("PGPASSWORD", "postgres"),
        ("SSH_AUTH_SOCK", "/run/agent.sock"),
        ("TOKEN_URL", "https://example.com"),
        ("LANG", "en_GB.UTF-8"),
    ];
    let kept = "postgres /run/agent.sock https://example.com en_GB.UTF-8";
    let text = format!("named-as-one in-the-url {kept}");
    assert_eq!(
        Redactor::new().with_env(variables).redact_line(&text),
        format!("{REDACTED} {REDACTED} {kept}")
    );
}

#[test]
fn an_env_file_is_read_as_people_save_it() {
    let file = format!(
        "\u{feff}A_KEY=plain-one # note\r\n# it's a comment\r\nexport B_TOKEN = 'quoted # two'\r\nEMPTY=\r\n\
         C_SECRET=\"line-three\r\nline-four\"\r\nD_PASS=\"say \\\"five\\\"\"\r\nANYTHING={}\r\n\
         NODE_ENV=development\r\nHOST=db.example.com\r\nE_KEY=\"never-closed",
        noise(20)
    );
    let redactor = Redactor::new().with_env_file(&[file.as_bytes(), b"\n\xff"].concat());
    for secret in [
        "plain-one",
        "quoted # two",
        "line-three",
        "line-four",
        "say \"five\"",
        &noise(20),
        "never-closed",
    ] {
        assert_eq!(redactor.redact(secret), REDACTED);
    }
    assert_eq!(redactor.redact("development db.example.com"), "development db.example.com");
}

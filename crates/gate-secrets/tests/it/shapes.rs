use std::borrow::Cow;

use gate_secrets::{Finding, REDACTED, SecretKind::*, find, redact, redact_prose};

use crate::{noise, private_key};

#[test]
fn a_token_is_found_by_its_shape_wherever_it_stands() {
    let tokens = [
        (GitHub, format!("ghp_{}", noise(36))),
        (GitHub, format!("github_pat_{}_{}", noise(22), noise(59))),
        (GitLab, format!("glpat-{}", noise(20))),
        (Anthropic, format!("sk-ant-api03-{}", noise(90))),
        (OpenAi, format!("sk-{}", noise(48))),
        (Stripe, format!("sk_live_{}", noise(12))),
        (Slack, format!("xoxb-1-2-{}", noise(24))),
        (Aws, format!("AKIA{}", noise(16).to_uppercase())),
        (Google, format!("AIza{}", noise(35))),
        (Npm, format!("npm_{}", noise(36))),
        (GateReviewer, format!("gate_rev_{}", "0f".repeat(32))),
        (GateRecovery, format!("gate_rec_{}", "0f".repeat(32))),
        (GateAgent, format!("gate_agt_{}", "0f".repeat(32))),
        (Jwt, format!("eyJ{}.eyJ{}.{}", noise(17), noise(30), noise(43))),
        (PrivateKey, private_key()),
        (PrivateKey, private_key().replace('\n', "\\n")),
    ];
    let places = [
        ("", ""),
        ("é ", "."),
        ("\"a\\n", "\""),
        ("\x1b[1;31m", "\x1b[0m"),
        ("?a%3D", "&"),
        ("Bearer ", ""),
    ];
    for (kind, token) in tokens {
        for (before, after) in places {
            let text = format!("{before}{token}{after}");
            assert_eq!(
                find(&text),
                [Finding { kind, range: before.len()..before.len() + token.len() }],
                "{text}"
            );
            assert_eq!(redact_prose(&text), format!("{before}{REDACTED}{after}"));
        }
    }
}

#[test]
fn a_value_is_found_by_its_place() {
    let places = [
        (ApiKey, "api_key=@ next"),
        (ApiKey, "X-Api-Key: @\r\n"),
        (ApiKey, r#"{"tavilyApiKey":"@","n":1}"#),
        (Token, "export NPM_TOKEN='@'"),
        (Token, "GET /a?access_token=@&page=2"),
        (Token, r#"{"text":"token = \"@\"\nmore"}"#),
        (Token, r#"{"text":"token=@\nmore"}"#),
        (Secret, r#"{"text":"{\"client_secret\": \"@\"}"}"#),
        (Password, "Server=db;Password=@;User Id=me"),
        (Password, "login(password => `@`)"),
        (Authorization, "curl -H 'Authorization: Basic @'"),
        (Authorization, r#"{"authorization": "Bearer @"}"#),
    ];
    for (kind, place) in places {
        for value in ["a", "hunter2", "p&ss;wörd!", "(a[1", &noise(24)] {
            let text = place.replace('@', value);
            assert_eq!(redact(&text), place.replace('@', REDACTED));
            assert_eq!(find(&text)[0].kind, kind);
        }
        assert_eq!(redact_prose(&place.replace('@', &noise(24))), place.replace('@', REDACTED));
    }
    assert_eq!(redact(r#""{\"token\":\"a\\\"b\"}""#), r#""{\"token\":\"[REDACTED]\"}""#);
    assert_eq!(redact("token=a"), "token=[REDACTED]");
    assert_eq!(redact(r#"password: "two \" words" left"#), r#"password: "[REDACTED]" left"#);
}

#[test]
fn a_url_loses_only_its_credentials() {
    let url = |user_info: &str| format!("db at postgres://{user_info}@db.example:5432/app?a=b@c");
    assert_eq!(redact(&url("me:p@ss:word")), url("me:[REDACTED]"));
    assert_eq!(redact_prose(&url(":swordfish")), url(":[REDACTED]"));
    assert_eq!(redact(&url(&format!("ghp_{}:x-oauth-basic", noise(36)))), url(REDACTED));
    assert_eq!(redact_prose(&url("postgres:postgres")), url("postgres:postgres"));
}

#[test]
fn ordinary_output_is_not_even_copied() {
    for text in [
        r#"{"input_tokens":120,"max_tokens":5,"token":null,"secret":{"a":1},"text":"Password:","n":1}"#,
        "TOKEN_URL=https://example.com:8443/token PWD=/home/me",
        "task-scheduler-for-everyone sk-learn-compatible-estimators npm_config_user_agent highp_precision_float",
        "Token::new(); if token == other {}",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b ssh://git@example.com:22/a",
        "API_KEY=${API_KEY} token=$TOKEN password: <password> secret=YOUR_SECRET_HERE ghp_xxxxxxxxxxxxxxxx",
        "password:\nnext line",
        r#"{"text":"cut at token\":","n":1}"#,
        concat!("if pem.starts_with(\"-----BEGIN ", "PRIVATE KEY-----\") { parse(pem) }"),
    ] {
        assert!(matches!(redact(text), Cow::Borrowed(_)), "{}", redact(text));
    }
}

#[test]
fn prose_keeps_what_does_not_look_secret() {
    for text in [
        "token: add refresh",
        "deploy --token=$TOKEN --secret=$secret2 --password=\"$(pass show db)\"",
        "max_tokens: 5",
        "Password: hash with argon2id",
        "password: argon2id",
        "Authorization: check roles on every route",
        "Accept Bearer authentication-headers",
        "PGPASSWORD=postgres API_KEY=test SECRET=/run/secrets/app1 cargo test",
    ] {
        assert_eq!(redact_prose(text), text);
    }
    assert_eq!(redact_prose("log in with password=hunter2"), "log in with password=[REDACTED]");
}

#[test]
fn a_key_that_is_cut_short_goes_but_what_follows_stays() {
    let cut = &private_key()[..120];
    assert_eq!(redact(&format!("{cut}\n\nThat is the file.")), "[REDACTED]\n\nThat is the file.");
}

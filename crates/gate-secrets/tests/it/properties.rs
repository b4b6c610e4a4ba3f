use gate_secrets::{Redactor, find, redact, redact_prose, redact_source};
use proptest::prelude::*;

use crate::{noise, private_key};

/// Text made of the pieces that the detectors look at.
fn tricky_text() -> impl Strategy<Value = String> {
    let pieces = "token|password|Authorization|Bearer |:|=|=>| |\n|\"|'|\\|\\n|,|}|[|&|@|://|.|ghp_|sk-|eyJ|é|a1|$|[REDACTED]";
    let mut pieces: Vec<_> = pieces.split('|').map(String::from).collect();
    pieces.push(noise(20));
    pieces.extend(private_key().lines().map(String::from));
    prop::collection::vec(prop::sample::select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn redacting_twice_changes_nothing(text in tricky_text()) {
        let (output, prose) = (redact(&text), redact_prose(&text));
        prop_assert_eq!(redact(&output), &*output);
        prop_assert_eq!(redact_prose(&prose), &*prose);
    }

    #[test]
    fn redacted_source_keeps_its_lines(text in tricky_text()) {
        let source = redact_source(&text);
        prop_assert_eq!(source.split('\n').count(), text.split('\n').count());
        prop_assert_eq!(source == text, redact_prose(&text) == text);
    }

    #[test]
    fn findings_are_ordered_slices(text in tricky_text()) {
        let mut end = 0;
        for finding in find(&text) {
            prop_assert!(finding.range.start >= end);
            end = finding.range.end;
            prop_assert!(text.get(finding.range).is_some_and(|secret| !secret.is_empty()));
        }
    }

    #[test]
    fn a_line_of_json_still_parses(text in tricky_text()) {
        let line = serde_json::json!({ "text": text, "next": "kept" }).to_string();
        let value: serde_json::Value = serde_json::from_str(&redact(&line)).unwrap();
        prop_assert_eq!(&value["next"], "kept");
    }

    #[test]
    fn a_known_value_goes_whatever_surrounds_it(before in tricky_text(), after in tricky_text()) {
        let mut redactor = Redactor::new().with_env_file(before.as_bytes()).with_env([("TOKEN", "known-value")]);
        for line in format!("{before}known-value{after}").lines() {
            prop_assert!(!redactor.redact_line(line).contains("known-value"));
        }
    }
}

/// Each would take hours if a detector read the rest of the line again from every place in it.
#[test]
fn a_long_line_of_near_misses_is_read_once() {
    for piece in ["sk-", "eyJ-", "token=$", "token:\\", "://a:", "= ", "-----BEGIN ", "ghp_a_"] {
        let text = piece.repeat((1 << 20) / piece.len());
        assert_eq!(redact_prose(&text).len(), text.len(), "{piece}");
    }
}

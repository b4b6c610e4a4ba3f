use gate_secrets::{Pieces, Secret, Unfit};
use proptest::prelude::*;
use serde_json::{Value, json};

const AWKWARD: &str = "pa\"ss/w\\örd<&> 9";

#[test]
fn a_secret_that_would_match_by_chance_is_refused() {
    for text in ["", "hunter2", " hunter2\r\n", "a b c d e f g", "****************", "ééééééé"]
    {
        assert_eq!(Secret::new(text).err(), Some(Unfit::TooShort), "{text:?}");
    }
    assert!(Secret::new("hunter22").is_ok());
    assert_eq!(Secret::new(&"x".repeat(Secret::MAX_BYTES + 1)).err(), Some(Unfit::TooLong));
}

#[test]
fn masking_it_in_nested_json_leaves_json() {
    let secret = Secret::new(AWKWARD).unwrap();
    let mut text = format!("use {AWKWARD} here");
    for depth in 1..=3 {
        text = json!({ "text": text }).to_string();
        let mut hidden = secret.hide(&text);
        for _ in 0..depth {
            let value: Value = serde_json::from_str(&hidden).unwrap();
            hidden = value["text"].as_str().unwrap().to_owned();
        }
        assert_eq!(hidden.replace('*', ""), "use  here");
    }
}

#[test]
fn it_is_found_as_other_programs_write_it() {
    let secret = Secret::new(AWKWARD).unwrap();
    for written in [
        r#"pa\"ss/w\\\u00f6rd<&> 9"#,
        r#"pa\"ss\/w\\\u00f6rd<&> 9"#,
        r#"pa\"ss/w\\örd\u003c\u0026\u003e 9"#,
        "pa%22ss%2Fw%5C%C3%B6rd%3C%26%3E%209",
    ] {
        assert_eq!(secret.hide(written), "*".repeat(written.len()));
    }
}

#[test]
fn a_key_of_several_lines_keeps_its_lines_and_is_found_indented() {
    let line = "QUJDREVGR0hJSktMTU5PUFFSU1RVVldY";
    let secret = Secret::new(&format!("BEGIN KEY\r\n{line}\r\nEND\r\n")).unwrap();
    let stars = "*".repeat(line.len());
    let hidden = secret.hide(&format!("BEGIN KEY\r\n{line}\r\nEND."));
    assert_eq!(hidden, format!("*********\r\n{stars}\r\n***."));
    assert_eq!(secret.hide(&format!("1 BEGIN KEY\n2 {line}")), format!("1 BEGIN KEY\n2 {stars}"));
}

proptest! {
    #[test]
    fn however_output_is_cut_all_of_the_secret_and_nothing_else_is_found(
        before in "[a-z ]{0,60}",
        after in "[a-z ]{0,60}",
        mut cuts in prop::collection::vec(0..140usize, 0..12),
    ) {
        const TEXT: &str = "ZX81-KEY-2049";
        let (secret, output) = (Secret::new(TEXT).unwrap(), format!("{before}{TEXT}{after}"));
        cuts.retain(|cut| *cut < output.len());
        cuts.extend([0, output.len()]);
        cuts.sort_unstable();
        let (mut pieces, mut found) = (Pieces::default(), Vec::new());
        for pair in cuts.windows(2) {
            let (start, piece) = (pair[0], &output.as_bytes()[pair[0]..pair[1]]);
            found.extend(secret.find(piece).into_iter().flatten().map(|at| start + at));
            found.extend(pieces.push(&secret, (), start, piece).into_iter().map(|((), at)| at));
        }
        found.sort_unstable();
        prop_assert_eq!(found, (before.len()..before.len() + TEXT.len()).collect::<Vec<_>>());
    }
}

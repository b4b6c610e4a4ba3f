use gate_providers::{DraftError, Outcome, draft_answer};
use serde_json::{Value, json};

fn answer(text: &str) -> Result<Value, DraftError> {
    draft_answer(&Outcome { final_text: text.into(), ..Outcome::default() })
}

#[test]
fn the_object_is_found_however_it_is_wrapped() {
    let graph = json!({"nodes": [{"title": "Close the } and the ``` and the \""}]});
    for wrapped in [
        format!("{graph}"),
        format!("\u{feff}{graph:#}\r\n"),
        format!("```json\r\n{graph:#}\r\n```"),
        format!(
            "Here is the plan for `fn main() {{`, in the form {{\"a\": 1}}:\n{graph}\nAsk about {{anything}}. é{{"
        ),
    ] {
        assert_eq!(answer(&wrapped).as_ref(), Ok(&graph), "{wrapped}");
    }
}

#[test]
fn structured_output_wins_over_the_text() {
    let outcome = Outcome {
        structured: Some(json!({"a": 1})),
        final_text: r#"{"b": 2}"#.into(),
        ..Outcome::default()
    };
    assert_eq!(draft_answer(&outcome), Ok(json!({"a": 1})));
}

#[test]
fn nothing_is_incomplete() {
    for text in ["", " \n", "{}", "```json\n{ }\n```"] {
        assert_eq!(answer(text), Err(DraftError::Incomplete), "{text}");
    }
}

#[test]
fn a_part_of_a_broken_answer_is_not_taken_for_it() {
    let braces = "{".repeat(90_000);
    for text in [
        "I cannot plan that.",
        r#"{"nodes": [{"id": "a"}, {"id": "b"}, {"id"#,
        r#"{"nodes": [oops, {"id": "a much longer inner object"}]}"#,
        r#"{nodes: [{"id": "a"}]}"#,
        &braces,
    ] {
        assert!(matches!(answer(text), Err(DraftError::Invalid(_))), "{text:.80}");
    }
}

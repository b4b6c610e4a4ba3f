//! Colours and changed words.

#![allow(clippy::unwrap_used)]

use gate_highlight::{Colour, Colours, rewrites};

fn colour_of(path: &str, text: &str, word: &str) -> Colour {
    let (index, line) = text.lines().enumerate().find(|(_, line)| line.contains(word)).unwrap();
    Colours::of(path, text).at(index as u32 + 1, line.find(word).unwrap())
}

#[test]
fn every_language_has_colours() {
    use Colour::*;
    for (path, text, word, colour) in [
        ("a.js", "const a = <b>hi</b>;", "const", Keyword),
        ("a.ts", "let a: Money = 1;", "Money", Type),
        ("a.tsx", "const a = <div />;", "div", Tag),
        ("a.py", "def total():\n    return 1", "total", Function),
        ("a.rs", "fn main() { 12; }", "12", Constant),
        ("a.go", "package a\nfunc total() {}", "total", Function),
        ("a.java", "class A {}", "class", Keyword),
        ("a.c", "int a; // note", "note", Comment),
        ("a.cpp", "namespace a {}", "namespace", Keyword),
        ("a.cs", "class A {}", "class", Keyword),
        ("a.rb", "def total\nend", "def", Keyword),
        ("a.sh", "if true; then :; fi", "then", Keyword),
        ("a.css", "a { color: red }", "color", Property),
        ("a.html", "<div>hi</div>", "div", Tag),
        ("a.json", r#"{"key": "value"}"#, "key", Property),
        ("a.toml", "key = \"value\"", "value", String),
        ("a.yml", "key: value", "key", Property),
        ("a.txt", "const a", "const", Plain),
    ] {
        assert_eq!(colour_of(path, text, word), colour, "{word} in {path}");
    }
}

#[test]
fn a_line_is_coloured_by_what_surrounds_it() {
    let text = "\u{feff}/*\r\nconst é = 1;\r\n*/\r\nlet a = `one ${two} three`;\r\n";
    assert_eq!(colour_of("a.js", text, "const"), Colour::Comment);
    assert_eq!(colour_of("a.js", text, "two"), Colour::Plain);
    assert_eq!(colour_of("a.js", text, "three"), Colour::String);
    assert_eq!(Colours::of("a.js", text).at(99, 0), Colour::Plain);
}

#[test]
fn a_file_that_would_exhaust_the_parser_stays_plain() {
    let text = format!("const a = {}", "b < ".repeat(100_000));
    assert_eq!(colour_of("a.ts", &text, "const"), Colour::Plain);
}

#[test]
fn a_rewrite_is_found_past_new_lines_and_marks_only_its_words() {
    let (old, new) = (
        ["  return größe * 100;", "gone entirely"],
        ["  // Rounds half up.", "  return round(größe * 100);", "}"],
    );
    let [rewrite] = &rewrites(&old, &new)[..] else { panic!("one line is rewritten") };
    assert_eq!((rewrite.old, rewrite.new, rewrite.removed.len()), (0, 1, 0));
    let added: Vec<_> = rewrite.added.iter().map(|bytes| &new[1][bytes.clone()]).collect();
    assert_eq!(added, ["round(", ")"]);
}

#[test]
fn a_short_line_is_still_itself_after_a_rename() {
    assert_eq!(rewrites(&["  total() {"], &["  subtotal() {"]).len(), 1);
    assert_eq!(rewrites(&["        return total;"], &["        break"]), []);
}

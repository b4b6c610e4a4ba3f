use gate_facts::{Coverage, FileFacts, Language};
use gate_index::{MAX_FILE_BYTES, extract};
use proptest::prelude::*;

use crate::repository::Repository;

const EXTENSIONS: [&str; 11] =
    ["js", "ts", "tsx", "py", "rs", "go", "java", "c", "cpp", "cs", "rb"];

#[test]
fn deep_nesting_stops_at_a_limit() {
    for (language, start, open, middle, close, end) in [
        (Language::Python, "", "f(", "1", ")", ""),
        (Language::Python, "", "[", "a", "]", " = 1"),
        (Language::JavaScript, "", "function f() {", "", "}", ""),
        (Language::JavaScript, "x = a", "", "", ".b()", ""),
        (Language::TypeScript, "const ", "[", "a", "]", " = b"),
        (Language::Rust, "use ", "{", "a", "}", ";"),
        (Language::Rust, "fn f() { m!", "(", "a", ")", "}"),
        (Language::Go, "package p\nfunc f() ", "{", "", "}", ""),
        (Language::Java, "", "class A {", "", "}", ""),
        (Language::Cpp, "", "namespace a {", "", "}", ""),
        (Language::CSharp, "", "class A {", "", "}", ""),
        (Language::Ruby, "", "module A\n", "", "end\n", ""),
    ] {
        let source = [start, &open.repeat(5000), middle, &close.repeat(5000), end].concat();
        assert_eq!(extract(language, source.as_bytes()).coverage, Coverage::OverLimit, "{open}");
    }
}

#[test]
fn a_long_expression_is_read_whole() {
    let facts = extract(Language::Python, format!("first{}", " + b".repeat(20_000)).as_bytes());
    assert_eq!((facts.coverage, facts.uses[0].name.path.as_str()), (Coverage::Complete, "first"));
}

#[test]
fn input_that_the_parser_cannot_hold_is_not_parsed() {
    let indented: String = (0..600).map(|n| format!("{}if 'a':\n", " ".repeat(n))).collect();
    let heredoc = format!("x = <<{0}\ntext\n{0}\n", "A".repeat(300));
    let oversized = " ".repeat(MAX_FILE_BYTES as usize + 1);
    for (language, source) in [
        (Language::Python, indented),
        (Language::Ruby, heredoc),
        (Language::Go, oversized),
        (Language::Java, "a<".repeat(1000)),
    ] {
        assert_eq!(extract(language, source.as_bytes()).coverage, Coverage::OverLimit);
    }
}

#[test]
fn text_that_is_scanned_again_and_again_runs_out_of_work() {
    let source = format!("def f():\n  a\n{}  b\n", "  # comment\n".repeat(50_000));
    assert_eq!(extract(Language::Python, source.as_bytes()).coverage, Coverage::OverLimit);
}

#[test]
fn cycles_end() {
    Repository::of(&[
        ("a.ts", "export * from './b'; export { y } from './b'"),
        ("b.ts", "export * from './a'; export { y } from './a'; export const z = 1"),
        ("c.ts", "import { x, y, z } from './a'; function f() { x; y; z }"),
        ("a.py", "class A(B):\n  def f(self): self.g()\nclass B(A): ..."),
        ("lib.rs", "#[path = \"lib.rs\"] mod a; use a::*; use b as c; use c as b; fn f() { b(); }"),
    ])
    .refers("c.ts", "f", "b.ts#z")
    .refers("a.py", "A.f", "")
    .refers("lib.rs", "f", "");
}

const TOKENS: &str = "a B _ . , ; : :: = => := ( ) { } [ ] < > * ! # @ ' \" ` \\ \n \t é \u{feff} \
    import from export default class def fn func use mod impl self super this package require \
    module exports const var type as static new #include";

proptest! {
    #[test]
    fn any_text_gives_valid_facts(
        extension in prop::sample::select(&EXTENSIONS[..]),
        tokens in prop::collection::vec(prop::sample::select(Vec::from_iter(TOKENS.split(' '))), 0..60),
    ) {
        let (path, source) = (format!("a.{extension}"), tokens.join(" "));
        let facts = extract(Language::of_path(&path).unwrap(), source.as_bytes());
        prop_assert!(facts.symbols.iter().all(|it| it.span.end_byte as usize <= source.len()));
        prop_assert_eq!(FileFacts::decode(&facts.encode()), Ok(facts));
        let resolution = Repository::of(&[(&path, &source)]).resolver().resolve(&path);
        prop_assert_eq!(resolution.imports, []);
    }
}

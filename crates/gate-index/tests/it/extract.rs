use gate_facts::{Coverage, Language};
use gate_index::extract;

/// `expected` lists `kind name`, with a `+` on those that are exported.
#[track_caller]
fn assert_symbols(language: Language, source: &str, expected: &str) {
    let facts = extract(language, source.as_bytes());
    assert_eq!(facts.coverage, Coverage::Complete);
    let described = facts.symbols.iter().zip(facts.symbol_keys()).map(|(symbol, key)| {
        let mark = if symbol.is_exported() { "+" } else { "" };
        format!("{} {}{mark}", key.kind.as_str(), key.qualified_name)
    });
    assert_eq!(described.collect::<Vec<_>>().join(", "), expected);
}

#[test]
fn python_symbols() {
    assert_symbols(
        Language::Python,
        "MAX = 1\na, _b = 1, 2\nclass C:\n  x: int\n  def _m(self):\n    y = 1\n    def inner(): ...",
        "constant MAX+, variable a+, variable _b, class C+, field C.x+, method C._m, \
         function C._m.inner",
    );
}

#[test]
fn typescript_symbols() {
    assert_symbols(
        Language::TypeScript,
        "export const f = () => { const x = 1 }; let v; interface I { m(): void }
         export default class C { private p = 1; m() {} } enum E { A } type T = 1; export { T };
         namespace N { export function g() {} }",
        "function f+, variable v, interface I, method I.m+, class C+, field C.p, method C.m+, \
         enum E, variant E.A+, type T+, module N, function N.g+",
    );
}

#[test]
fn commonjs_symbols() {
    assert_symbols(
        Language::JavaScript,
        "const x = require('x'); function A() {} A.prototype.m = function () {};
         module.exports = { A, b() {} }; exports.c = 1",
        "function A+, method A.m+, function exports.b+, variable exports.c+",
    );
}

#[test]
fn rust_symbols() {
    assert_symbols(
        Language::Rust,
        "pub struct S<T>(T); impl<T> S<T> { pub fn new() {} } pub trait R { fn r(); } enum E { A }
         mod m { const C: u8 = 0; } macro_rules! x { () => {} } cfg_unix! { pub fn f() {} }",
        "struct S+, method S.new+, interface R+, method R.r+, enum E, variant E.A, module m, \
         constant m.C, macro x, function f+",
    );
}

#[test]
fn go_and_java_symbols() {
    assert_symbols(
        Language::Go,
        "package p\ntype S struct{}\nfunc (s *S) m() {}\ntype I interface{ M() }\nconst A, b = 1, 2\n",
        "struct S+, method S.m, interface I+, method I.M+, constant A+, constant b",
    );
    assert_symbols(
        Language::Java,
        "public class A { int x; public A() {} enum E { V } interface I { void m(); } }",
        "class A+, field A.x, method A.A+, enum A.E, variant A.E.V+, interface A.I, method A.I.m+",
    );
}

#[test]
fn c_and_cpp_symbols() {
    assert_symbols(
        Language::C,
        "#define M 1\nstruct s { int a; }; typedef int t; static int *f(void) { int x; } int (*p)(void);",
        "macro M+, struct s+, field s.a+, type t+, function f, variable p+",
    );
    let cpp = "namespace n { template <class T> class C { void m(); }; void D::run() {} }";
    let expected = "module n+, class n.C+, method n.C.m+, method n.D.run+";
    assert_symbols(Language::Cpp, cpp, expected);
    assert_symbols(Language::C, cpp, expected);
}

#[test]
fn csharp_and_ruby_symbols() {
    assert_symbols(
        Language::CSharp,
        "namespace N { public class C { int f; public int P { get; } void M() {} } }",
        "module N+, class N.C+, field N.C.f, field N.C.P+, method N.C.M",
    );
    assert_symbols(
        Language::Ruby,
        "module M\n class A::B\n X = 1\n def self.a; end\n private\n def b; end\n end\nend\n",
        "module M+, class M.A.B+, constant M.A.B.X+, method M.A.B.a+, method M.A.B.b",
    );
}

#[test]
fn spans_are_those_of_the_file_as_saved() {
    let source = b"\xef\xbb\xbfimport a\r\n# caf\xe9\r\n@wrap\r\ndef f():\r\n  pass\r\n";
    let facts = extract(Language::Python, source);
    assert_eq!((facts.coverage, facts.imports[0].specifier.as_str()), (Coverage::Complete, "a"));
    let (line, span) = (facts.symbols[0].line, facts.symbols[0].span);
    assert_eq!((span.first_line, line, span.last_line), (3, 4, 5));
    let text = &source[span.start_byte as usize..span.end_byte as usize];
    assert_eq!(text, b"@wrap\r\ndef f():\r\n  pass");
}

#[test]
fn a_broken_file_gives_what_parses() {
    let facts = extract(Language::Python, b"import a\ndef f(): pass\nx = = 1\ndef g(): pass\n");
    assert_eq!(facts.coverage, Coverage::SyntaxErrors);
    assert_eq!(facts.imports.len(), 1);
    assert!(["f", "g"].iter().all(|name| facts.symbols.iter().any(|it| it.name == *name)));
}

use crate::repository::Repository;

#[test]
fn python() {
    let main = "
import p
from p import f as g, Base
from p.core import *
try:
    from fast import either
except ImportError:
    from p.core import either
def follows(): g(); p.core.Base.m; listed()
def hidden(g, *p):
    [listed for listed in g]
    with g as Base: Base(g=p.f)
    unlisted(); either()
def default(g=g): ...
def late():
    from p.core import unlisted
    unlisted()
class C(Base):
    g = 1
    def run(self): self.m(); self.unknown; g()
";
    let core = "__all__ = ['listed']\ndef f(): ...\ndef listed(): ...\ndef unlisted(): ...
def either(): ...\nclass Base:\n  def m(self): ...";
    Repository::of(&[
        ("main.py", main),
        ("p/__init__.py", "from . import core\nfrom .core import f, Base"),
        ("p/core.py", core),
    ])
    .refers("main.py", "follows", "p/core.py#f p/core.py#Base p/core.py#Base.m p/core.py#listed")
    .refers("main.py", "hidden", "")
    .refers("main.py", "default", "p/core.py#f")
    .refers("main.py", "late", "p/core.py#unlisted")
    .refers("main.py", "C.run", "p/core.py#Base.m p/core.py#f");
}

#[test]
fn typescript() {
    let main = "import D, { renamed, Shape, twice, ns, secret } from './index'
        function follows(s: Shape) { renamed(); ns.f; s.area(); return <D /> }
        function hidden<Shape>({ renamed }, s: Shape) { renamed(); { var D } D; twice; secret }
        class C extends D { m() { this.base(); [].map(function () { this.n() }) } n() {} }";
    let index = "export { f as renamed, default } from './a'; export * from './a'
        export * from './b'; export * as ns from './b'";
    let a = "export function f() {} export interface Shape { area(): number } const secret = 1
        export const twice = 1; export default class Base { base() {} }";
    Repository::of(&[
        ("main.tsx", main),
        ("index.ts", index),
        ("a.ts", a),
        ("b.ts", "export const twice = 2, f = 3"),
    ])
    .refers("main.tsx", "follows", "a.ts#f b.ts#f a.ts#Shape a.ts#Shape.area a.ts#Base")
    .refers("main.tsx", "hidden", "")
    .refers("main.tsx", "C.m", "a.ts#Base.base");
}

#[test]
fn commonjs() {
    Repository::of(&[
        (
            "main.js",
            "const { a, b: c } = require('./index'), K = require('./k'), lib = require('./lib')
             function f() { a(); c(); new K(); lib.d() }",
        ),
        ("index.js", "module.exports = require('./lib')"),
        ("lib.js", "function a() {} module.exports = { a, b() {} }; module.exports.d = () => 1"),
        ("k.js", "class K {} module.exports = K"),
    ])
    .refers("main.js", "f", "lib.js#a lib.js#exports.b lib.js#exports.d k.js#K");
}

#[test]
fn rust() {
    let user = "use crate::{run, Thing}; use super::*;
        fn follows(t: &Thing) { let run = run(); t.go(); assert!(Thing::new()); shout!(); }
        fn hidden<Thing>(run: u8, t: Thing) { run; private(); if let Some(open) = t { open(); } }
        fn globbed() { use Kind::*; open(); A; }";
    let run = "pub fn run() {} fn private() {} pub fn open() {} pub enum Kind { A }
        pub struct Thing; impl Thing { pub fn new() { Self::go() } pub fn go(&self) { self.end() }
        fn end(self) {} }";
    Repository::of(&[
        ("lib.rs", "#[macro_use] mod m; mod run; mod user; pub use run::run; pub use run::*;"),
        ("m.rs", "macro_rules! shout { () => {} }"),
        ("run.rs", run),
        ("user.rs", user),
    ])
    .refers(
        "user.rs",
        "follows",
        "run.rs#run run.rs#Thing run.rs#Thing.go run.rs#Thing.new m.rs#shout",
    )
    .refers("user.rs", "hidden", "")
    .refers("user.rs", "globbed", "run.rs#open run.rs#Kind.A")
    .refers("run.rs", "Thing.new", "run.rs#Thing run.rs#Thing.go")
    .refers("run.rs", "Thing.go", "run.rs#Thing.end");
}

#[test]
fn a_rust_impl_may_be_anywhere_in_its_crate() {
    let lib = "mod a; mod other; pub struct T; impl From<u8> for T { fn from() {} }
        fn follows(t: T) { T::new(); t.go() } fn hidden() { T::theirs(); T::from(); T::in_test() }";
    let a = "use crate::T; impl T { fn new() { Self::go() } fn go() {} }
        impl From<i8> for T { fn from() {} }";
    Repository::of(&[
        ("Cargo.toml", "[package]\nname = 'k'\nedition = '2024'"),
        ("src/lib.rs", lib),
        ("src/a.rs", a),
        ("src/other.rs", "struct T; impl T { fn theirs() {} fn new() {} }"),
        ("tests/t.rs", "use k::T; impl Extra for T { fn in_test() {} }"),
    ])
    .refers("src/lib.rs", "follows", "src/lib.rs#T src/a.rs#T.new src/a.rs#T.go")
    .refers("src/lib.rs", "hidden", "src/lib.rs#T")
    .refers("src/a.rs", "T.new", "src/lib.rs#T src/a.rs#T.go");
}

#[test]
fn go() {
    let main = "package main\nimport \"m/v2\"
        func follows(lib lib.T) { lib.Do(); helper := helper(); _ = helper }
        func hidden(helper int) { _ = X{other: helper}; platform(); inTest() }";
    Repository::of(&[
        ("go.mod", "module m"),
        ("main.go", main),
        ("a.go", "package main\nfunc helper() {}\nfunc other() {}\nfunc platform() {}"),
        ("b.go", "package main\nfunc platform() {}"),
        ("a_test.go", "package main\nfunc inTest() {}"),
        ("v2/t.go", "package lib\ntype T struct{}"),
        ("v2/do.go", "package lib\nfunc (t *T) Do() {}"),
    ])
    .refers("main.go", "follows", "v2/t.go#T v2/do.go#T.Do a.go#helper")
    .refers("main.go", "hidden", "");
}

#[test]
fn java() {
    let main = "package p; import static q.U.*; import java.util.List;
        class M extends Base { Base field;
          void follows(int inherited) { inherited(); util(); field.one(); q.U.other(); }
          <Base> void hidden(Base field) { field.one(); twice(1); List list; } }";
    let base = "package p; class Base { void inherited() {} void one() {}
        void twice() {} void twice(int a) {} }";
    Repository::of(&[
        ("test/p/M.java", main),
        ("main/p/Base.java", base),
        ("main/p/List.java", "package p; class List {}"),
        ("U.java", "package q; class U { static void util() {} static void other() {} }"),
    ])
    .refers(
        "test/p/M.java",
        "M.follows",
        "main/p/Base.java#Base.inherited main/p/Base.java#Base.one test/p/M.java#M.field \
         U.java#U U.java#U.util U.java#U.other",
    )
    .refers("test/p/M.java", "M.hidden", "");
}

#[test]
fn a_java_method_does_not_hide_the_overloads_of_its_base() {
    let main = "class M extends Base { void split(int a) {} @Override void same() {}
        void hidden() { split(); } void follows() { same(); } }";
    Repository::of(&[
        ("M.java", main),
        ("Base.java", "class Base { void split() {} void same() {} }"),
    ])
    .refers("M.java", "M.hidden", "")
    .refers("M.java", "M.follows", "M.java#M.same");
}

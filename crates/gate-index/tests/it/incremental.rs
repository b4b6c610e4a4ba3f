use std::collections::BTreeMap;

use gate_index::{Change, Interface, Resolution, Source, Stale};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::repository::Repository;

/// Files that a repository may have, and lines that they may hold, chosen to affect each other.
struct World {
    sources: &'static str,
    lines: &'static [&'static str],
    config: (&'static str, &'static [&'static str]),
}

#[rustfmt::skip]
static WORLDS: [World; 7] = [
    World {
        sources: "a.py b.py p/__init__.py p/a.py p/b.py code/b.py p/q/a.py src/p/b.py p/setup.py",
        lines: &["from a import *", "from b import f", "from p import *", "from .a import C",
            "from . import b", "import p.a", "def f(): g()", "def g(): p.a.f(); b.f()",
            "class C:\n  def m(self): f()", "class D(C):\n  def n(self): self.m()",
            "__all__ = ['f']", "from p import q", "import p.q.a", ""],
        config: ("pyproject.toml", &["", "[tool.pytest]\npythonpath = ['code']"]),
    },
    World {
        sources: "a.ts a.js b.ts b/index.ts c.ts d/e/a.ts k/src/index.ts k/dist/a.css",
        lines: &["export * from './a'", "export * from './b'", "export { f } from './c'",
            "import { f, g } from '@/b'", "import * as n from './a.js'", "export function f() { g() }",
            "export const g = () => n.f()", "f()", "export default f", "export * from './d/e/a'",
            "import { f } from '@/k'", "export * from '../../c'", ""],
        config: ("tsconfig.json", &["{", r#"{"compilerOptions": {"paths": {"@/*": ["./*"]}}}"#,
            r#"{"compilerOptions": {"paths": {"@/b": ["./c.ts"]}}}"#]),
    },
    World {
        sources: "src/lib.rs src/a.rs src/b.rs src/a/b.rs tests/t.rs",
        lines: &["pub mod a;", "pub mod b;", "#[path = \"a/b.rs\"] mod b;", "mod a { mod b; }",
            "pub use super::*;", "pub use crate::a::*;", "pub use b::f;", "use k::g;",
            "pub struct T;", "use crate::T; impl T { pub fn m() {} }", "fn h() { crate::T::m() }",
            "pub fn f() { g() }", "fn g() { crate::f(); super::f() }", ""],
        config: ("Cargo.toml", &["[package]\nname = 'k'", "[package]\nname = 'j'\nedition = '2024'"]),
    },
    World {
        sources: "a.go b.go b_test.go p/a.go p/b.go",
        lines: &["package p", "package q", "import \"m/p\"", "func F() { G(); p.G() }",
            "func G(t T) { t.M() }", "type T struct{}", "func (t T) M() {}", ""],
        config: ("go.mod", &["module m", "module n"]),
    },
    World {
        sources: "p/A.java p/B.java q/A.java q/C.java",
        lines: &["package p;", "package q;", "import p.*;", "import q.A;", "class A { void m() {} }",
            "class B extends A {}", "class C extends B { void n(A a) { m(); } }",
            "class B extends A { void m() {} }", "class B extends A { @Override void m() {} }", ""],
        config: ("pom.xml", &["", "<project/>"]),
    },
    World {
        sources: "k/src/lib.rs k/src/a.rs k/src/b.rs shared/a.rs k/tests/t.rs",
        lines: &["pub mod a; pub mod b; pub struct T;", "#[path = \"../../shared/a.rs\"] pub mod a;",
            "pub mod b;", "use crate::T; impl T { pub fn m() {} }", "use crate::T; impl T { fn n() {} }",
            "fn f() { crate::T::m(); k::T::m() }", "use k::a;", ""],
        config: ("k/Cargo.toml", &["[package]\nname = 'k'\nedition = '2024'"]),
    },
    World {
        sources: "a.c a.h lib/a.h include/b.h lib/a.rb lib/b/a.rb b.rb",
        lines: &["#include \"a.h\"", "#include <b.h>", "require 'a'", "require_relative 'b/a'", ""],
        config: ("Makefile", &[""]),
    },
];

#[derive(Debug, Clone)]
enum Edit {
    Write(Index, Vec<Index>),
    ReplaceLine(Index, Index, Index),
    Rename(Index, Index),
    Delete(Index),
    Configure(Index),
}

fn lines() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 2..7)
}

fn edit() -> impl Strategy<Value = Edit> {
    let index = any::<Index>;
    prop_oneof![
        3 => (index(), lines()).prop_map(|(file, lines)| Edit::Write(file, lines)),
        6 => (index(), index(), index()).prop_map(|(file, at, to)| Edit::ReplaceLine(file, at, to)),
        2 => (index(), index()).prop_map(|(from, to)| Edit::Rename(from, to)),
        2 => index().prop_map(Edit::Delete),
        1 => index().prop_map(Edit::Configure),
    ]
}

impl World {
    fn text(&self, lines: &[Index]) -> String {
        lines.iter().map(|line| *line.get(self.lines)).collect::<Vec<_>>().join("\n")
    }

    fn apply(&self, edit: &Edit, Repository(files): &mut Repository) {
        let paths: Vec<_> = self.sources.split(' ').map(str::to_owned).collect();
        match edit {
            Edit::Write(file, lines) => {
                _ = files.insert(file.get(&paths).clone(), self.text(lines))
            }
            Edit::ReplaceLine(file, at, line) => {
                let text = files.entry(file.get(&paths).clone()).or_default();
                let mut lines: Vec<_> = text.split('\n').collect();
                *at.get_mut(&mut lines) = *line.get(self.lines);
                *text = lines.join("\n");
            }
            Edit::Rename(from, to) => {
                let text = files.remove(from.get(&paths));
                files.extend(text.map(|text| (to.get(&paths).clone(), text)));
            }
            Edit::Delete(file) => _ = files.remove(file.get(&paths)),
            Edit::Configure(text) => {
                files.insert(self.config.0.to_owned(), (*text.get(self.config.1)).to_owned());
            }
        }
    }
}

fn stale(before: &Repository, after: &Repository) -> Stale {
    let interface = |of: &Repository, path| of.facts(path).map(|facts| Interface::of(&facts));
    let removed = before.0.keys().filter(|path| !after.0.contains_key(*path));
    let written = after.0.iter().filter_map(|(path, text)| match before.0.get(path) {
        None => Some(Change::Added(path)),
        Some(old) if old == text => None,
        Some(_) => {
            let (before, after) = (interface(before, path), interface(after, path));
            Some(Change::Edited { path, before, after })
        }
    });
    let changes: Vec<_> = removed.map(|path| Change::Removed(path)).chain(written).collect();
    Stale::after(&changes, &after.resolver())
}

/// In reverse, so that an edge that depended on the order of resolving would differ.
fn full_index(repository: &Repository) -> BTreeMap<String, Resolution> {
    let resolver = repository.resolver();
    repository.0.keys().rev().map(|path| (path.clone(), resolver.resolve(path))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(900))]

    #[test]
    fn an_incremental_index_equals_a_full_one(
        world in any::<Index>(),
        contents in prop::collection::vec(lines(), 4..9),
        config in any::<Index>(),
        commits in prop::collection::vec(prop::collection::vec(edit(), 1..3), 1..8),
    ) {
        let world = world.get(&WORLDS);
        let files = world.sources.split(' ').zip(&contents);
        let mut repository = Repository(files.map(|(path, it)| (path.into(), world.text(it))).collect());
        world.apply(&Edit::Configure(config), &mut repository);
        let mut index = full_index(&repository);
        for edits in commits {
            let before = repository.clone();
            edits.iter().for_each(|edit| world.apply(edit, &mut repository));
            let (stale, resolver) = (stale(&before, &repository), repository.resolver());
            index.retain(|path, _| repository.0.contains_key(path));
            for path in repository.0.keys() {
                let resolution = index.entry(path.clone()).or_default();
                if stale.includes(path, &resolution.reads, &resolution.probes) {
                    *resolution = resolver.resolve(path);
                }
            }
            prop_assert_eq!(&index, &full_index(&repository), "{:#?}", repository);
        }
    }
}

#[test]
fn a_refresh_costs_what_changed() {
    let before = Repository::of(&[
        ("core.py", "def f(): pass"),
        ("facade.py", "from core import f"),
        ("user.py", "from facade import f"),
        ("other.py", "import os, later, p.q"),
        ("a.ts", "import './b'"),
        ("c.ts", "import './a'"),
        ("j/Cargo.toml", ""),
        ("j/src/lib.rs", ""),
        ("k/Cargo.toml", ""),
        ("k/src/lib.rs", "mod a;"),
    ]);
    let index = full_index(&before);
    let stale_after = |path: &str, text: &str| {
        let mut after = before.clone();
        after.0.insert(path.into(), text.into());
        let stale = stale(&before, &after);
        let paths =
            index.iter().filter(|(path, old)| stale.includes(path, &old.reads, &old.probes));
        paths.map(|(path, _)| path.as_str()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(stale_after("core.py", "# moved\ndef f():\n  print(1)"), "core.py");
    assert_eq!(stale_after("core.py", "def g(): pass"), "core.py facade.py user.py");
    assert_eq!(stale_after("README.md", "new"), "");
    assert_eq!(stale_after("tsconfig.json", "{}"), "a.ts c.ts");
    assert_eq!(stale_after("unknown.py", ""), "");
    assert_eq!(stale_after("later.py", ""), "other.py");
    assert_eq!(stale_after("p/q/r.py", ""), "other.py");
    assert_eq!(stale_after("b/index.ts", ""), "a.ts");
    assert_eq!(stale_after("k/src/a.rs", ""), "k/src/lib.rs");
}

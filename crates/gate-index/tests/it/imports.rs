use gate_index::ImportEdge;

use crate::repository::Repository;

#[test]
fn javascript_forms() {
    let main = "import a from './a.js'\nexport * from './dir'\nconst c = require('./c')
        import('./d.mjs'); type T = import('./t').T; import e = require('./e.json')
        import './gone'; import 'react'; import '../../a'; require(name) // import './f'";
    let names = ["a.ts", "dir/index.tsx", "c.js", "d.mts", "t.d.ts", "e.json", "f.ts", "react.ts"];
    let mut files = vec![("main.ts", main), ("c.d.ts", ""), ("user.js", "require('./c')")];
    files.extend(names.map(|name| (name, "")));
    let repository = Repository::of(&files);
    repository.imports("main.ts", "a.ts dir/index.tsx c.d.ts d.mts t.d.ts e.json");
    repository.imports("user.js", "c.js");
    let edge = ImportEdge { file: "dir/index.tsx".into(), specifier: "./dir".into(), line: 2 };
    assert_eq!(repository.resolver().resolve("main.ts").imports[1], edge);
}

#[test]
fn tsconfig_paths_through_extends_and_references() {
    Repository::of(&[
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#),
        (
            "tsconfig.app.json",
            r#"{"extends": ["@absent/base", "./base.json"], "include": ["src"]}"#,
        ),
        (
            "base.json",
            "\u{feff}// c\r\n{\"compilerOptions\": {\"paths\": {\"@/*\": [\"./src/*\"],}}}",
        ),
        ("src/main.ts", "import '@/lib/a'"),
        ("src/lib/a.ts", ""),
        ("broken/tsconfig.json", "{"),
        ("broken/main.ts", "import '../src/main'"),
    ])
    .imports("src/main.ts", "src/lib/a.ts")
    .imports("broken/main.ts", "src/main.ts");
}

#[test]
fn workspaces_need_no_node_modules() {
    for workspace in [
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        (
            "pnpm-workspace.yaml",
            "packages:\r\n  - 'packages/*' # all\r\ncatalog:\r\n  - fixtures/*",
        ),
    ] {
        Repository::of(&[
            workspace,
            ("packages/app/package.json", r##"{"name": "app", "imports": {"#x": "./x.js"}}"##),
            (
                "packages/app/main.ts",
                "import '@o/a/sub'; import '@o/a/hidden'; import 'built'; import '#x'; import 'fake'",
            ),
            ("packages/app/x.ts", ""),
            ("packages/a/package.json", r#"{"name": "@o/a", "exports": {"./sub": "./s.ts"}}"#),
            ("packages/a/s.ts", ""),
            ("packages/a/hidden.ts", ""),
            ("packages/b/package.json", r#"{"name": "built", "main": "dist/esm/index.js"}"#),
            ("packages/b/src/index.ts", ""),
            ("fixtures/fake/package.json", r#"{"name": "fake"}"#),
            ("fixtures/fake/index.js", ""),
        ])
        .imports("packages/app/main.ts", "packages/a/s.ts packages/b/src/index.ts packages/app/x.ts");
    }
}

#[test]
fn python_layouts() {
    Repository::of(&[
        ("src/p/__init__.py", ""),
        (
            "src/p/a.py",
            "from . import b, name\nfrom .ns import c\nimport json\nfrom ..... import x",
        ),
        ("src/p/b.py", "import a\nfrom .gone import x\nimport other.m"),
        ("src/p/json.py", ""),
        ("src/p/ns/c.py", "import json\nfrom ..b import *"),
        ("tests/test_a.py", "import p.a, helper\nfrom p.ns.c import x"),
        ("tests/helper.py", ""),
        ("libs/o/pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['code']"),
        ("libs/o/code/other/m.py", ""),
    ])
    .imports("src/p/a.py", "src/p/b.py src/p/__init__.py src/p/ns/c.py")
    .imports("src/p/b.py", "libs/o/code/other/m.py")
    .imports("src/p/ns/c.py", "src/p/b.py")
    .imports("tests/test_a.py", "src/p/a.py tests/helper.py src/p/ns/c.py");
}

#[test]
fn rust_modules_and_crates() {
    Repository::of(&[
        ("Cargo.toml", "[workspace.dependencies]\nnew-name = { path = 'b', package = 'b' }"),
        (
            "a/Cargo.toml",
            "[package]\nname = 'my-a'\nedition = '2024'\n[dependencies]\nnew-name.workspace = true",
        ),
        ("a/src/lib.rs", "mod x; #[path = \"odd.rs\"] mod y; mod i { mod z; } use b::B;"),
        ("a/src/x.rs", "mod deep; use super::y::Y; use new_name::{inner::{self, I}, B};"),
        ("a/src/x/deep.rs", "use crate::i::z::*; use std::x;"),
        ("a/src/odd.rs", ""),
        ("a/src/i/z/mod.rs", "use super::super::x;"),
        ("a/tests/t.rs", "mod common; use my_a::x::X;"),
        ("a/tests/common/mod.rs", ""),
        ("b/Cargo.toml", "[package]\nname = 'b'\n[lib]\npath = 'root.rs'"),
        ("b/root.rs", "pub mod inner; mod old;"),
        ("b/inner.rs", "use old::O;"),
        ("b/old.rs", "#[cfg_attr(unix, path = \"unix.rs\")] mod sys;"),
        ("b/unix.rs", ""),
    ])
    .imports("a/src/lib.rs", "a/src/x.rs a/src/odd.rs a/src/i/z/mod.rs")
    .imports("a/src/x.rs", "a/src/x/deep.rs a/src/odd.rs b/inner.rs b/root.rs")
    .imports("a/src/x/deep.rs", "a/src/i/z/mod.rs")
    .imports("a/src/i/z/mod.rs", "a/src/x.rs")
    .imports("a/tests/t.rs", "a/tests/common/mod.rs a/src/x.rs")
    .imports("b/inner.rs", "b/old.rs")
    .imports("b/old.rs", "b/unix.rs");
}

#[test]
fn go_packages() {
    Repository::of(&[
        ("go.mod", "module x.io/m // c\r\nreplace (\r\n y.io/n v1.0.0 => ./fork\r\n)"),
        ("main.go", "package main\nimport (\"fmt\"; \"x.io/m/p\"; _ \"y.io/n\"; \"x.io/mfmt\")"),
        ("p/a.go", "package p"),
        ("p/b.go", "package p"),
        ("p/a_test.go", "package p"),
        ("fmt/a.go", "package fmt"),
        ("fork/n.go", "package n"),
    ])
    .imports("main.go", "p/a.go p/b.go fork/n.go");
}

#[test]
fn java_imports() {
    let main = "import p.A.Inner; import static p.B.f; import q.*; class M { Used u; A a; }";
    Repository::of(&[
        ("M.java", main),
        ("x/p/A.java", "package p; class A { class Inner {} }"),
        ("x/p/B.java", "package p; class B {}"),
        ("q/Used.java", "package q; class Used {}"),
        ("q/Unused.java", "package q; class Unused {}"),
    ])
    .imports("M.java", "x/p/A.java x/p/B.java q/Used.java");
}

#[test]
fn includes_and_requires() {
    Repository::of(&[
        ("src/a.c", "#include \"a.h\"\n#include <x/b.h>\n#include <time.h>\n#include \"two.h\"\n"),
        ("src/a.h", ""),
        ("include/x/b.h", ""),
        ("compat/time.h", ""),
        ("p/two.h", ""),
        ("q/two.h", ""),
        ("bin/a.rb", "require 'g/b'\nrequire_relative 'c'\nrequire 'json'\nrequire \"#{x}\""),
        ("lib/g/b.rb", ""),
        ("lib/g/json.rb", ""),
        ("bin/c.rb", ""),
    ])
    .imports("src/a.c", "src/a.h include/x/b.h")
    .imports("bin/a.rb", "lib/g/b.rb bin/c.rb");
}

//! After any edits, an index that followed them equals one made from the last commit alone.

use std::{collections::BTreeMap, fs};

use gate_app::{Caller, DataDir, Engine, audit};
use gate_git::testing::TestRepo;
use gate_log::ReplayOptions;
use gate_schema::{Actor, Proof};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use super::ask;

/// `p` is a file in some commits, and a folder in others.
const PATHS: &[&str] = &[
    "a.py",
    "b.py",
    "p/__init__.py",
    "p/a.py",
    "p",
    "a.ts",
    "b.ts",
    "p/index.ts",
    "src/lib.rs",
    "src/a.rs",
    "Cargo.toml",
    "tsconfig.json",
    ".gateignore",
    "notes.md",
];

fn lines_for(path: &str) -> &'static [&'static str] {
    match path.rsplit('.').next() {
        Some("py") => &[
            "from a import *",
            "from b import f",
            "from p import *",
            "from .a import C",
            "import p.a",
            "",
            "def f(): g()",
            "def g(): p.a.f()",
            "class C:\n  def m(self): f()",
            "class D(C): pass",
        ],
        Some("ts") => &[
            "export * from './a'",
            "export { f } from './p'",
            "import { f, g } from '@/b'",
            "",
            "f()",
            "\0",
            "export function f() { g() }",
            "export const g = () => 1",
        ],
        Some("rs") => &[
            "pub mod a;",
            "pub use super::*;",
            "use k::g;",
            "pub fn f() { g() }",
            "fn g() { a::f() }",
        ],
        Some("toml") => &["[package]\nname = 'k'", ""],
        Some("json") => &[r#"{"compilerOptions": {"paths": {"@/*": ["./*"]}}}"#, ""],
        Some("gateignore") => &["a.*", "p/", "!a.py", ""],
        _ => &["round the total", "\0", ""],
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Write(&'static str, Vec<&'static str>),
    Prepend(&'static str, &'static str),
    Rename(&'static str, &'static str),
    Delete(&'static str),
}

type Files = BTreeMap<&'static str, String>;

fn write(path: &'static str) -> impl Strategy<Value = Edit> {
    prop::collection::vec(select(lines_for(path)), 1..5)
        .prop_map(move |lines| Edit::Write(path, lines))
}

fn edit() -> impl Strategy<Value = Edit> {
    let prepend = |path| select(lines_for(path)).prop_map(move |line| Edit::Prepend(path, line));
    prop_oneof![
        3 => select(PATHS).prop_flat_map(write),
        3 => select(PATHS).prop_flat_map(prepend),
        1 => (select(PATHS), select(PATHS)).prop_map(|(from, to)| Edit::Rename(from, to)),
        1 => select(PATHS).prop_map(Edit::Delete),
    ]
}

fn apply(edit: &Edit, files: &mut Files) {
    let (path, text) = match *edit {
        Edit::Write(path, ref lines) => (path, Some(lines.join("\n"))),
        Edit::Prepend(path, line) => {
            (path, Some(format!("{line}\n{}", files.get(path).map_or("", |it| it))))
        }
        Edit::Rename(_, ".gateignore") => return,
        Edit::Rename(from, to) => (to, files.remove(from)),
        Edit::Delete(path) => (path, None),
    };
    let is_inside = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}/"));
    files.retain(|other, _| *other != path && !is_inside(other, path) && !is_inside(path, other));
    files.extend(text.map(|text| (path, text)));
}

fn commit(repo: &TestRepo, files: &Files) {
    for entry in repo.path().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if !entry.ends_with(".git") {
            fs::remove_file(&entry).or_else(|_| fs::remove_dir_all(&entry)).unwrap();
        }
    }
    files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.commit("Edit");
}

/// Both stores give the project's chain the same identity, so their digests compare.
struct FixedWorld;

impl gate_app::World for FixedWorld {
    fn now(&self) -> gate_schema::Timestamp {
        gate_schema::Timestamp(0)
    }

    fn new_id(&self) -> uuid::Uuid {
        uuid::Uuid::from_u128(1)
    }
}

fn connect(repo: &TestRepo, store: &str) -> Engine {
    let data = DataDir::at(repo.beside(store)).unwrap();
    drop(Engine::open(&data, |_| {}).unwrap());
    let engine =
        Engine::open_with(&data, std::sync::Arc::new(FixedWorld), "gate".into(), |_| {}).unwrap();
    let reviewer =
        Caller::new(Actor::Reviewer { name: "ada".into(), proof: Proof::Terminal }, "test");
    let input = json!({ "name": "sample", "repoPath": repo.path(), "idempotencyKey": "connect" });
    engine.call(&reviewer, "project_connect", input).unwrap();
    engine
}

fn everything(engine: &Engine) -> Value {
    let replayed =
        audit::replay(engine.log(), ReplayOptions::default(), |_, _| {}, |_| {}).unwrap();
    assert_eq!(replayed.differing, [""; 0]);
    let questions = [
        ("memory_status", json!({})),
        ("memory_neighbors", json!({ "nodeId": ".", "depth": 4, "limit": 5000 })),
        ("memory_impact", json!({ "query": "f" })),
        ("memory_god_nodes", json!({ "limit": 100 })),
        ("memory_communities", json!({})),
        ("memory_search", json!({ "query": "f g total" })),
    ];
    let answers = questions.map(|(operation, input)| ask(engine, operation, input).unwrap());
    json!([replayed.projections["memory"], replayed.projections["search"], answers])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn an_incremental_index_equals_a_full_one(
        start in PATHS.iter().filter(|path| !matches!(**path, "p" | ".gateignore")).map(|path| write(path)).collect::<Vec<_>>(),
        commits in prop::collection::vec((prop::collection::vec(edit(), 1..4), prop::bool::weighted(0.8)), 1..8),
    ) {
        let (repo, mut files) = (TestRepo::empty(), Files::new());
        start.iter().for_each(|edit| apply(edit, &mut files));
        commit(&repo, &files);
        let followed = connect(&repo, "followed");
        let refresh = |engine| ask(engine, "memory_refresh", json!({})).unwrap();
        refresh(&followed);
        for (edits, is_refreshed) in &commits {
            edits.iter().for_each(|edit| apply(edit, &mut files));
            commit(&repo, &files);
            is_refreshed.then(|| refresh(&followed));
        }
        let fresh = connect(&repo, "fresh");
        refresh(&followed);
        refresh(&fresh);
        prop_assert_eq!(everything(&followed), everything(&fresh), "{:#?}", files);
    }
}

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{MetadataExt, symlink},
};

use serde_json::{Value, json};

use super::{HOSTILE, plan_feature, shop, text};
use crate::support::{TOKEN, World, graph, wait_until};

const ENTRY: &str = "# Gate's mirror of its timeline, issues and notes\n.gate/\n";

/// Each file's content and inode, by name.
fn files(world: &World) -> BTreeMap<String, (String, u64)> {
    let entries = fs::read_dir(world.repo.path().join(".gate")).unwrap().map(Result::unwrap);
    let read = |entry: fs::DirEntry| {
        (fs::read_to_string(entry.path()).unwrap(), entry.metadata().unwrap().ino())
    };
    entries.map(|entry| (entry.file_name().into_string().unwrap(), read(entry))).collect()
}

fn parsed(world: &World, name: &str) -> Value {
    serde_json::from_str(&world.repo.read(format!(".gate/{name}"))).unwrap()
}

/// Not yet connected, and with nothing that ignores the mirror.
fn with_gitignore(content: Option<&str>) -> World {
    let world = World::new();
    world.repo.write(".git/info/exclude", "");
    content.inspect(|content| _ = world.repo.write(".gitignore", content).commit("Ignore"));
    world
}

#[test]
fn it_is_current_when_a_command_returns_and_only_what_changed_is_written() {
    let world = shop();
    let plan = plan_feature(&world, "Rounding");
    world.gate(&["plans", "accept"]).ok();
    world.gate(&["run", "A"]).ok();
    world.gate(&["approve", "A"]).ok();
    assert_eq!(parsed(&world, "project.json")["gateProjectId"], 1);
    let timeline = parsed(&world, "timeline.json");
    assert_eq!(
        (&timeline["nodes"][1]["display_key"], &timeline["nodes"][1]["status"]),
        (&json!("A"), &json!("approved"))
    );
    assert_eq!(
        parsed(&world, "features.json")[0]["planningRequests"][0]["timeline_draft_id"],
        plan["draft"]["id"]
    );
    let before = files(&world);
    for line in ["## M The work (1/2)", "- [x] A Do A (approved) `test:passed`", "  m0s0 --> m0s1"]
    {
        assert!(
            before["MILESTONES.md"].0.lines().any(|each| each == line),
            "{line} in {}",
            before["MILESTONES.md"].0
        );
    }

    world.anonymous(&["issue", "add", "Off by one"]).ok();
    world.gate(&["policy", "set", "maxRepairs", "1"]).ok();
    let after = files(&world);
    assert_eq!(
        Vec::from_iter(after.keys().filter(|name| after[*name] != before[*name])),
        ["ISSUES.md", "issues.json"]
    );
    assert_eq!(
        (after.len(), &parsed(&world, "issues.json")[0]["title"]),
        (7, &json!("Off by one"))
    );
}

#[test]
fn it_is_never_read_back_and_has_the_same_bytes_after_a_rebuild() {
    let world = shop();
    plan_feature(&world, "Rounding");
    world.gate(&["plans", "accept"]).ok();
    world.anonymous(&["issue", "add", "Real"]).ok();
    let contents = || Vec::from_iter(files(&world).into_values().map(|(content, _)| content));
    let before = contents();
    world
        .repo
        .write(".gate/issues.json", world.repo.read(".gate/issues.json").replace("Real", "Fake"));
    assert_eq!(world.json(&["issue", "show", "1"])["title"], "Real");
    assert_eq!(contents(), before);

    fs::remove_dir_all(world.repo.path().join(".gate")).unwrap();
    fs::remove_dir_all(world.data.join("store/projections")).unwrap();
    world.anonymous(&["rebuild-projections"]).ok();
    assert_eq!(contents(), before);
}

#[test]
fn no_link_is_followed_and_a_failed_write_fails_nothing_and_heals() {
    let world = World::connected();
    let (mirror, outside) = (world.repo.path().join(".gate"), world.repo.beside("outside"));
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("file"), "mine").unwrap();
    for name in ["issues.json", ".writing"] {
        let _ = fs::remove_file(mirror.join(name));
        symlink(outside.join("file"), mirror.join(name)).unwrap();
    }
    world.anonymous(&["issue", "add", "One"]).ok();
    assert_eq!(parsed(&world, "issues.json")[0]["title"], "One");

    fs::remove_dir_all(&mirror).unwrap();
    symlink(&outside, &mirror).unwrap();
    world.anonymous(&["issue", "add", "Two"]).ok().says("Cannot write");
    assert_eq!(
        (outside.read_dir().unwrap().count(), fs::read_to_string(outside.join("file")).unwrap()),
        (1, "mine".into())
    );
    fs::remove_file(&mirror).unwrap();
    world.anonymous(&["status"]).ok();
    assert_eq!(parsed(&world, "issues.json")[1]["title"], "Two");
}

#[test]
fn the_server_and_a_supervisor_keep_it_current() {
    let world = World::planned(&["A"], &[]);
    world.gate(&["run", "A", "--detach"]).ok();
    wait_until("the mirror shows the review", || {
        (parsed(&world, "timeline.json")["nodes"][1]["status"] == "review").then_some(())
    });
    let server = world.serve();
    server.request(Some(TOKEN), "POST", "/projects/1/notes", json!({ "body": "Served" }));
    wait_until("the mirror shows the note", || {
        (parsed(&world, "notes.json")[0]["body"] == "Served").then_some(())
    });
}

#[test]
fn markup_and_escapes_stay_plain_text() {
    let world = shop();
    let mut answer = graph(&["A"], &[]);
    (answer["nodes"][0]["title"], answer["nodes"][1]["title"]) = (HOSTILE.into(), HOSTILE.into());
    answer["nodes"][1]["key"] = "```\nend".into();
    world.drafts(&answer);
    world.gate(&["plans", "accept", text(&plan_feature(&world, HOSTILE)["id"])]).ok();
    world.call("issue_create", json!({ "title": HOSTILE, "branch": HOSTILE })).ok();
    world.call("note_create", json!({ "body": HOSTILE, "tags": ["<b>"] })).ok();
    assert_eq!(parsed(&world, "issues.json")[0]["title"], HOSTILE);
    for (name, (content, _)) in files(&world) {
        assert!(
            !content.contains(|it| it != '\n' && gate_schema::is_unsafe(it)),
            "{name}: {content:?}"
        );
    }
    for (name, headings) in [("MILESTONES.md", 2), ("ISSUES.md", 5)] {
        use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
        let markdown = world.repo.read(format!(".gate/{name}"));
        let (mut shown, mut found) = (String::new(), 0);
        for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        {
            match event {
                Event::Text(text) => shown += &text,
                Event::Start(Tag::Heading { .. }) => found += 1,
                Event::Start(Tag::CodeBlock(kind)) => {
                    assert_eq!(kind, CodeBlockKind::Fenced("mermaid".into()))
                }
                Event::Start(Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::Strong)
                | Event::End(_)
                | Event::TaskListMarker(_) => {}
                Event::Code(code) => assert_eq!(&*code, "test:pending"),
                other => panic!("{name} has {other:?}"),
            }
        }
        assert!(
            found == headings && shown.contains(&HOSTILE[..HOSTILE.find('\x1b').unwrap()]),
            "{markdown}"
        );
    }
    let markdown = world.repo.read(".gate/MILESTONES.md");
    let graph = markdown.split("```").nth(1).unwrap();
    assert_eq!(
        ["\"", "[", "]", "-->", "<", "%", "\n  end"].map(|syntax| graph.matches(syntax).count()),
        [4, 2, 2, 0, 0, 0, 1],
        "{graph}"
    );
}

#[test]
fn gitignore_gets_the_entry_once_in_its_own_line_ends() {
    let crlf = ENTRY.replace('\n', "\r\n");
    for (before, added) in [
        (None, ENTRY.to_owned()),
        (Some("\u{feff}a\r\n\r\nb"), format!("\r\n{crlf}")),
        (Some(".g*e\n"), String::new()),
        (Some("!.gate/\n"), String::new()),
    ] {
        let world = with_gitignore(before);
        world.connect();
        assert_eq!(world.repo.read(".gitignore"), before.unwrap_or_default().to_owned() + &added);
    }
}

#[test]
fn gates_own_files_do_not_make_the_checkout_dirty_and_the_entry_may_be_removed() {
    let world = with_gitignore(Some("target/\n"));
    world.connect();
    world.call("timeline_replace_draft", json!({ "graph": graph(&["A", "B"], &[]) })).ok();
    world.gate(&["run", "A"]).ok();
    world.repo.write(".gitignore", format!("target/\n{ENTRY}mine\n"));
    world.gate(&["run", "B"]).refused("DIRTY_BASE_WORKTREE").says(".gitignore");

    world.repo.write(".gitignore", "target/\n");
    world.connect();
    world.gate(&["run", "B"]).ok();
    assert_eq!(world.repo.read(".gitignore"), "target/\n");
}

#[test]
fn a_gitignore_that_is_a_link_is_left_alone() {
    let world = with_gitignore(None);
    fs::write(world.repo.beside("outside"), "mine\n").unwrap();
    symlink(world.repo.beside("outside"), world.repo.path().join(".gitignore")).unwrap();
    world.connect();
    assert_eq!(world.repo.read(".gitignore"), "mine\n");
}

use serde_json::json;

use super::*;

fn export(world: &World) -> String {
    world.gate(&["knowledge", "export"]).ok().stdout
}

#[test]
fn an_export_imports_elsewhere_and_an_edit_to_it_corrects_the_memory() {
    let world = World::connected();
    let decision = json!({
        "text": "- Money: in cents.", "reason": "Floats round.", "rejected": ["Decimal, at first", "Floats"],
        "keywords": ["a, b", "euro"], "subject": "money.unit", "confidence": "low", "source_ref": "README.md:1",
    });
    let named = remember(&world, decision);
    person(&world, &["pin", &named]).ok();
    let markdown = "# Steps\n\n- one\n\n```sh\nmake\n```";
    tool(
        &world,
        "create_doc",
        json!({ "title": "Plan", "doc_type": "plan", "branch": "steps", "markdown": markdown, "user_approved": true }),
    );
    let file = export(&world);
    let unchanged = import(&world, &file).ok().json();
    assert_eq!(
        unchanged,
        json!({ "added": 0, "corrected": 0, "known": 1, "docs": 0, "ignoredLines": [] })
    );

    let other = World::connected();
    import(&other, &format!("\u{feff}{}", file.replace('\n', "\r\n"))).ok();
    let without_authors = |file: &str| {
        Vec::from_iter(file.lines().skip(1).filter(|it| !it.contains("- by: ")).map(str::to_owned))
    };
    assert_eq!(without_authors(&export(&other)), without_authors(&file));

    assert_eq!(import(&world, &file.replace("in cents", "in mills")).ok().json()["corrected"], 1);
    let heir = memory(&world, text(&memory(&world, &named)["history"]["replaced_by"]));
    assert_eq!(
        (&heir["text"], &heir["origin"], &heir["pinned"]),
        (&json!("- Money: in mills."), &json!("person"), &json!(true))
    );
}

#[test]
fn a_list_typed_by_hand_is_read_and_a_slip_in_it_saves_nothing() {
    let world = World::connected();
    let typed = "Our notes.\n\n### lessons:\n<!-- old\n- gone\n-->\n1. Never mock\n   the clock.\n\t* **Reason:** It hides bugs.\n---\n";
    import(&world, &format!("{typed}- Fine\n  - reasn: x\n"))
        .refused("VALIDATION_FAILED")
        .says("Line 12");
    import(&world, &format!("{typed}# Decisions\n- Use Vite.\n"))
        .refused("VALIDATION_FAILED")
        .says("needs its reason");
    assert_eq!(
        import(&world, typed).ok().json(),
        json!({ "added": 1, "corrected": 0, "known": 0, "docs": 0, "ignoredLines": [1] })
    );
    let saved = tool(&world, "list_memories", json!({}))["memories"][0].take();
    assert_eq!(
        [&saved["text"], &saved["kind"], &saved["reason"]].map(text),
        ["Never mock the clock.", "lesson", "It hides bugs."]
    );
    world.call("knowledge_import", json!({ "memories": [] })).refused("HUMAN_REVIEW_REQUIRED");
}

#[test]
fn an_export_takes_the_place_of_no_file() {
    let world = World::connected();
    let (file, empty) = (world.repo.beside("export.md"), export(&world));
    let write = || person(&world, &["export", file.to_str().unwrap()]);
    write().ok();
    remember(&world, json!({ "text": "Tea is free." }));
    write().refused("ALREADY_EXISTS");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), empty);
}

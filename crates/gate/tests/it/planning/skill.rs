//! The Gate skill has one source. `GATE_BLESS=1` copies it to where agents look for it.

use std::{fs, path::Path};

use gate_app::catalogue;

const SKILL: &str = include_str!("../../../../../skills/gate/SKILL.md");

#[test]
fn the_generated_copies_are_current() {
    for agent in [".claude", ".opencode"] {
        let copy = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(agent)
            .join("skills/gate/SKILL.md");
        if std::env::var_os("GATE_BLESS").is_some_and(|value| value == "1") {
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(&copy, SKILL).unwrap();
        }
        assert!(
            fs::read_to_string(copy).unwrap() == SKILL,
            "run `GATE_BLESS=1 cargo test --workspace generated`"
        );
    }
}

#[test]
fn it_names_only_tools_that_an_agent_has() {
    let is_name = |code: &&str| {
        code.contains('_') && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    };
    let names: Vec<_> = SKILL.split('`').skip(1).step_by(2).filter(is_name).collect();
    assert!(names.contains(&"gate_submit_evidence"));
    for name in names {
        assert!(catalogue::find(name).is_ok_and(|operation| operation.tool), "{name}");
    }
}

//! The pure crates cannot reach the outside world.

use std::{collections::BTreeSet, process::Command};

const EFFECTFUL: [&str; 5] = ["axum", "git2", "rmcp", "rusqlite", "tokio"];

/// Every crate that is built into this one, on this platform.
fn reached_by(package: &str) -> BTreeSet<String> {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--frozen", "--edges=normal", "--prefix=none", "--all-features", "-p"])
        .arg(package)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

fn effects_among(crates: &BTreeSet<String>) -> Vec<&str> {
    EFFECTFUL.into_iter().filter(|name| crates.contains(*name)).collect()
}

#[test]
fn the_rules_the_schema_and_the_inline_projections_do_no_input_or_output() {
    let reached = reached_by("gate-domain");
    assert_eq!(effects_among(&reached), [""; 0]);
    assert!(reached.contains("gate-schema"));

    // That covers the projections which the rules read. Catch-up projections have storage of their own.
    let projections = concat!(env!("CARGO_MANIFEST_DIR"), "/../../projections");
    for folder in std::fs::read_dir(projections).unwrap().flatten() {
        let source = |file| std::fs::read_to_string(folder.path().join(file)).unwrap_or_default();
        let is_inline = ["src/lib.rs", "src/apply.rs"]
            .map(source)
            .iter()
            .any(|source| source.contains("impl Projection<Event>"));
        let package = format!("gate-projection-{}", folder.file_name().display());
        if is_inline && !reached.contains(&package) {
            assert_eq!(effects_among(&reached_by(&package)), [""; 0], "{package}");
        }
    }
}

#[test]
fn a_crate_that_does_is_found_out() {
    assert_eq!(effects_among(&reached_by("gate-log")), ["rusqlite"]);
}

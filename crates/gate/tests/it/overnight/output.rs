use super::text;
use crate::support::World;

#[test]
fn a_flood_keeps_its_beginning_and_its_end_within_the_limit() {
    let world = World::planned(&["A"], &[]);
    world.agent(
        "echo the beginning
         head -c 20000000 /dev/zero | tr '\\0' x; echo
         printf 'not \\377\\376 UTF-8\\n'
         yes \"$(head -c 999 /dev/zero | tr '\\0' y)\" | head -c 10000000
         printf 'the end'",
    );
    let run = world.finish("A");
    let output = text(&run["output"]);
    assert_eq!(run["status"], "review");
    assert!(output.starts_with("the beginning\n") && output.contains("\nthe end\n"));
    assert!(output.contains("not \u{fffd}\u{fffd} UTF-8") && output.contains("Output truncated"));
    assert!((1_500_000..=2_001_000).contains(&output.len()), "{}", output.len());
}

#[test]
fn a_secret_split_across_two_writes_is_redacted() {
    let world = World::planned(&["A"], &[]);
    let (first, second) = (format!("ghp_{}", "a1B2".repeat(4)), "c3D4".repeat(5));
    world.agent(&format!("printf 'key {first}'; sleep 0.5; printf '{second} here\\n'"));
    assert!(text(&world.finish("A")["output"]).starts_with("key [REDACTED] here\n"));
}

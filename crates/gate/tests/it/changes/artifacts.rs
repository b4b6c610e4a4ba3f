//! What checks and agents leave for a reviewer to look at.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use super::{Reviewing, each};
use crate::support::TOKEN;

fn gate(review: &Reviewing) -> Value {
    let step = review.world.call("step_review", json!({ "nodeId": "A", "withoutDiff": true }));
    step.ok().json()["attempts"][0]["gates"][0].take()
}

fn text_of(review: &Reviewing, artifact: &Value) -> Value {
    review.get(&format!("/artifacts/{}", artifact["id"]))["text"].take()
}

#[test]
fn a_check_and_a_claim_each_keep_their_own_files() {
    let script = r#"cd "$GATE_ARTIFACTS"; mkdir shots; printf 'GIF89a\0' > shots/page.txt
        echo '<svg onload="alert(1)"/>' > chart.png; ln -s "$OLDPWD/check.sh" link; mkfifo pipe
        printf 'PK\0' > trace.zip; head -c 9000000 /dev/zero > huge"#;
    let agent = r#"echo 'password=hunter2hunter2' > "$TMPDIR/log.txt"
        "$GATE_PROGRAM" call gate_submit_evidence \
          '{"gateId":"A-test","kind":"log","headSha":"HEAD","artifactPath":"log.txt"}'"#;
    let review = Reviewing::new(&[("check.sh", script)], "sh check.sh", agent);
    let gate = gate(&review);
    let (checked, claimed) = (&gate["latestEvidence"], &gate["claim"]["artifacts"]);
    assert_eq!(each(&checked["artifacts"], "path"), ["chart.png", "shots/page.txt"]);
    assert_eq!(each(&checked["artifacts"], "media"), ["text/plain", "image/gif"]);
    assert_eq!(text_of(&review, &checked["artifacts"][0]), "<svg onload=\"alert(1)\"/>\n");
    for reason in [
        "\"huge\" is too large",
        "\"link\" is a link",
        "\"pipe\" is not",
        "\"trace.zip\" is neither",
    ] {
        assert!(checked["output"].as_str().unwrap().contains(reason), "{reason}: {checked}");
    }
    assert_eq!(each(claimed, "path"), ["log.txt"]);
    assert_eq!(text_of(&review, &claimed[0]), "password=[REDACTED]\n");
    review.world.gate(&["verify"]).ok();
}

#[test]
fn a_past_review_has_its_artifacts() {
    let check = r#"echo report > "$GATE_ARTIFACTS/report.txt""#;
    let review = Reviewing::new(&[("README.md", "Inside\n")], check, "touch done.txt");
    let path = format!("/projects/1/history/{}?nodeId=A", review.world.events());
    let (status, then) = review.server.request(Some(TOKEN), "GET", &path, Value::Null);
    assert_eq!(status, 200, "{then}");
    let evidence = &then["data"]["attempts"][0]["gates"][0]["latestEvidence"];
    assert_eq!(each(&evidence["artifacts"], "path"), ["report.txt"]);
}

#[test]
fn a_path_cannot_leave_its_folder() {
    let review = Reviewing::new(
        &[("README.md", "Inside\n")],
        "true",
        "mkdir many; cd many; touch $(seq 51)",
    );
    let (worktree, outside) = (
        Path::new(review.run["worktreePath"].as_str().unwrap()),
        review.world.repo.beside("outside"),
    );
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("private.txt"), "Outside\n").unwrap();
    symlink(&outside, worktree.join("folder")).unwrap();
    symlink(outside.join("private.txt"), worktree.join("soft")).unwrap();
    fs::hard_link(outside.join("private.txt"), worktree.join("hard")).unwrap();
    let claim = |path: &str| {
        let claim = json!({
            "gateId": "A-test", "kind": "log", "headSha": review.run["headSha"], "artifactPath": path,
        });
        review.world.call("gate_submit_evidence", claim)
    };
    for path in ["folder/private.txt", "folder", "soft", "hard"] {
        claim(path).refused("VALIDATION_FAILED").says("is a link");
    }
    for path in ["../../../outside/private.txt", outside.to_str().unwrap()] {
        claim(path).refused("VALIDATION_FAILED").says("must be relative");
    }
    claim("many").refused("VALIDATION_FAILED").says("past the limit");
    assert_eq!(gate(&review)["claim"], Value::Null);

    assert_eq!(claim("absent.png").ok().json()["artifacts"], json!([]));
    let kept = claim("./README.md").ok().json();
    fs::write(worktree.join("README.md"), "Changed since\n").unwrap();
    assert_eq!(text_of(&review, &kept["artifacts"][0]), "Inside\n");
}

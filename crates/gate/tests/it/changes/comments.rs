//! Drafted comments, and what changed since they were sent.

use serde_json::{Value, json};

use super::{Reviewing, each};

#[test]
fn drafts_last_until_a_decision_carries_them_to_the_agent() {
    let agent = "if [ -f a.txt ]; then grep '^- a.txt' > told.txt; else seq 3 > a.txt; fi";
    let mut review = Reviewing::new(&[("README.md", "")], "true", agent);
    let draft = |line: u32, body: &str, id: &Value| {
        let comment = json!({ "path": "a.txt", "line": line, "body": body, "commentId": id });
        review.request("POST", "/comments", comment).1["data"]["id"].take()
    };
    let (first, second) = (draft(1, "Hm", &Value::Null), draft(2, "Never mind", &Value::Null));
    assert_eq!(draft(1, "Start at zero", &first), first);
    let discard = format!("/comments/{}/discard", second.as_str().unwrap());
    assert_eq!(review.request("POST", &discard, json!({})).0, 200);
    assert_eq!(review.request("POST", &discard, json!({})).0, 404);
    let sent = review.get("/comments")["drafts"].take();
    assert_eq!(each(&sent, "body"), ["Start at zero"]);
    draft(3, "Written meanwhile", &Value::Null);

    let reviewed = review.run["headSha"].as_str().unwrap().to_owned();
    review.send_back(&sent);
    let after = review.get("/comments");
    assert_eq!(each(&after["drafts"], "body"), ["Written meanwhile"]);
    assert_eq!(each(&after["decisions"][0]["comments"], "body"), ["Start at zero"]);
    assert_eq!(after["lastReviewed"], reviewed);
    assert_eq!(each(&review.get("/files")["files"], "path"), ["a.txt", "told.txt"]);
    assert_eq!(
        each(&review.get(&format!("/files?from={reviewed}"))["files"], "path"),
        ["told.txt"]
    );
    let told = review.get("/diff?file=told.txt")["hunks"][0]["lines"].take();
    assert_eq!(each(&told, "text"), [&format!("- a.txt:1 at {}: Start at zero", &reviewed[..10])]);

    let forged = json!({ "runId": review.run["id"], "path": "a.txt", "line": 1, "body": "Fine" });
    review.world.call("comment_draft", forged).refused("HUMAN_REVIEW_REQUIRED");
}

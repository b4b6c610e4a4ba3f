//! The list of files, and their hunks.

use serde_json::{Value, json};

use super::{Reviewing, each};

fn numbers(lines: std::ops::RangeInclusive<u32>) -> String {
    lines.map(|number| format!("{number}\n")).collect()
}

/// As a patch shows them, with a hunk's hidden lines for its header.
fn printed(diff: &Value) -> Vec<String> {
    let gap = |gap: &Value| gap.is_object().then(|| format!("@{}-{}", gap["first"], gap["last"]));
    let mut lines = Vec::new();
    for hunk in diff["hunks"].as_array().unwrap() {
        lines.extend(gap(&hunk["hiddenBefore"]));
        lines.extend(hunk["lines"].as_array().unwrap().iter().map(|line| {
            let sign = match line["kind"].as_str().unwrap() {
                "added" => "+",
                "removed" => "-",
                _ => "",
            };
            format!("{sign}{}", line["text"].as_str().unwrap())
        }));
    }
    lines.into_iter().chain(gap(&diff["hiddenAfter"])).collect()
}

#[test]
fn files_carry_flags_and_say_why_they_are_folded() {
    let files = [("verify.sh", "true\n"), ("tests/a.py", "assert total() == 3\n"), ("run", "ls\n")];
    let agent = r"echo : >> verify.sh; mv tests/a.py parked.py; chmod +x run; ln -s run link
        mkdir -p .github/workflows vendor; echo 'on: push' > .github/workflows/ci.yml
        echo x > vendor/lib.js; seq 5000 > Cargo.lock; seq 9000 12000 > data.txt; echo all: > Makefile
        printf 'a\0b' > logo.bin; echo Hi > CLAUDE.md; echo 'x = 1' > plain.py";
    let list = Reviewing::new(&files, "sh ./verify.sh", agent).get("/files");
    let shown = list["files"].as_array().unwrap().iter();
    let shown: Value =
        shown.map(|file| json!([file["path"], file["flags"], file["fold"]])).collect();
    let expected = json!([
        [".github/workflows/ci.yml", ["ci"], null],
        ["CLAUDE.md", ["agent"], null],
        ["Cargo.lock", ["lockfile"], "lockfile"],
        ["Makefile", ["build"], null],
        ["data.txt", [], "large"],
        ["link", ["mode"], null],
        ["logo.bin", ["binary"], "binary"],
        ["parked.py", ["test", "renamed"], null],
        ["plain.py", [], null],
        ["run", ["mode"], null],
        ["vendor/lib.js", ["generated"], "generated"],
        ["verify.sh", ["check"], null],
    ]);
    assert_eq!(shown, expected);
    assert_eq!(list["size"], json!({ "files": 12, "additions": 8008, "deletions": 0 }));
    assert_eq!(
        (&list["flagged"]["mode"], &list["files"][6]["new"]["bytes"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn context_is_hidden_until_it_is_asked_for() {
    let agent = "sed -i -e 's/^10$/ten/' -e '/^20$/d' -e 's/^25$/  25/' n.txt; printf end >> n.txt";
    let review = Reviewing::new(&[("n.txt", &numbers(1..=30))], "true", agent);
    let diff = |query: &str| review.get(&format!("/diff?file=n.txt&{query}"));
    let usual = "@1-8 9 -10 +ten 11 @12-18 19 -20 21 @21-22 24 -25 +  25 26 @26-28 30 +end";
    assert_eq!(printed(&diff("context=1")).join(" "), usual);
    let revealed = "@1-1 2 3 @4-9 -10 +ten @11-19 -20 @20-20 22 @22-29 +end";
    let asked = "context=0&show=2-3&showOld=22&ignoreWhitespace=true";
    assert_eq!(printed(&diff(asked)).join(" "), revealed);
    assert_eq!(diff("context=0")["hunks"][3]["lines"][0]["unterminated"], true);

    let (mut paged, mut cursor) = (Vec::new(), json!(""));
    while let Some(place) = cursor.as_str() {
        let mut page = diff(&format!("context=1&limit=2&cursor={place}"));
        paged.extend(printed(&page));
        cursor = page["nextCursor"].take();
    }
    assert_eq!(paged.join(" "), usual);

    let absent = format!("file=n.txt&from={}", "1".repeat(40));
    for (query, status) in [("file=n.txt&show=many", 422), ("file=../n.txt", 404), (&absent, 404)] {
        assert_eq!(
            review.request("GET", &format!("/diff?{query}"), Value::Null).0,
            status,
            "{query}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_look_alike_are_told_apart_by_their_ids() {
    let agent = r#"echo one > "$(printf 'a\376')"; printf 'two\377\r\n' > "$(printf 'a\377')""#;
    let review = Reviewing::new(&[("README.md", "")], "true", agent);
    let list = review.get("/files");
    let diff = |id: &Value| printed(&review.get(&format!("/diff?file={}", id.as_str().unwrap())));
    let diffs: Vec<_> = each(&list["files"], "id").into_iter().flat_map(diff).collect();
    assert_eq!(diffs, ["+one", "+two\u{fffd}\r"]);
}

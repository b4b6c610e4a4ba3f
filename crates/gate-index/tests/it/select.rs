use gate_index::{FileClass, MAX_FILE_BYTES, Selector, Skip};

#[track_caller]
fn assert_skips(selector: &Selector, paths: &str, expected: Option<Skip>) {
    for path in paths.split_whitespace() {
        assert_eq!(selector.skip_path(path), expected, "{path}");
    }
}

#[test]
fn gateignore_is_gitignore_however_it_was_saved() {
    let text =
        "\u{feff}*.log\r\n# note\r\n/top.py\r\ngen/\r\n!keep.log\r\n!gen/a.py\r\n!vendor/\r\n!.env";
    let selector = Selector::new(text.as_bytes()).unwrap();
    assert_skips(&selector, "a.log x/a.log top.py x/gen/b/c.py gen/a.py", Some(Skip::Ignored));
    assert_skips(&selector, "keep.log x/top.py gen vendor/a.go", None);
    assert_skips(&selector, ".env vendor/a.pem", Some(Skip::Secret));
}

#[test]
fn a_gateignore_that_cannot_be_honoured_is_refused() {
    let error = Selector::new(b"ok\n[z-a]\n").unwrap_err().to_string();
    assert!(error.starts_with(".gateignore, line 2:"), "{error}");
    assert!(Selector::new(b"\xff\xfea\0\n\0").unwrap_err().to_string().contains("UTF-8"));
}

#[test]
fn secrets_and_other_peoples_files_are_skipped_but_source_is_not() {
    let selector = Selector::new(b"").unwrap();
    let secrets = ".env a/.env.local a.PEM id_rsa credentials a/credentials.json secrets.yaml \
        secrets/db.txt .aws/config";
    assert_skips(&selector, secrets, Some(Skip::Secret));
    assert_skips(&selector, "a/node_modules/b/c.js vendor/x/a.go", Some(Skip::Vendored));
    assert_skips(&selector, "dist/a.js a.min.js Cargo.lock .gate/a.md", Some(Skip::Generated));
    let source = "src/build/__init__.py build/release.js credentials.py secrets/store.rs \
        coverage/report.py docs/secrets.md src/shop/vendor/Vendor.java src/vendor/a.ts key.go secretary.json";
    assert_skips(&selector, source, None);
}

#[test]
fn content_is_judged_by_size_and_nul() {
    assert_eq!(Selector::skip_content(b"caf\xe9"), None);
    assert_eq!(Selector::skip_content(b"a\0b"), Some(Skip::Binary));
    assert_eq!(Selector::skip_size(MAX_FILE_BYTES), None);
    assert_eq!(Selector::skip_size(MAX_FILE_BYTES + 1), Some(Skip::Oversized));
}

#[test]
fn paths_are_classified() {
    for (class, paths) in [
        (
            FileClass::Source,
            "vite.config.ts setup.py src/latest.py contest.go src/Attest.java a.html docs/conf.py",
        ),
        (FileClass::Test, "tests/a.json a_test.go a.spec.ts test_a.py ATest.java app/tests.py"),
        (FileClass::Doc, "README.md LICENSE docs/a.txt docs/index.html test-plan.md"),
        (FileClass::Config, "Cargo.toml .gitignore app.config.xml requirements-dev.txt Makefile"),
    ] {
        paths.split(' ').for_each(|path| assert_eq!(FileClass::of_path(path), class, "{path}"));
    }
}

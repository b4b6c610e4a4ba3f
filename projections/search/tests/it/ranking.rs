use gate_projection_search::{Exact, Reason};

use crate::support::Fixture;

fn shop() -> Fixture {
    Fixture::of(&[
        ("shop/billing.py", "def compute_total(cart):\n    # rounds the invoice\n    return 1\n"),
        ("shop/login.js", "export class Session {\n  authenticate(user) { return user }\n}\n"),
        ("shop/mail.py", "def send(total):\n    pass\n\n\ndef compute():\n    pass\n"),
        ("tests/test_billing.py", "invoice = 1\n\ndef test_invoice():\n    # rounds\n    pass\n"),
        ("docs/billing.md", "# Invoice\n\nHow Gate rounds the invoice.\n"),
    ])
}

#[test]
fn an_identifier_is_found_in_any_spelling() {
    let shop = shop();
    for query in ["compute_total", "computeTotal", "compute total", "computing totals"] {
        assert_eq!(shop.paths(query), ["shop/billing.py", "shop/mail.py"], "{query}");
    }
}

#[test]
fn the_start_of_a_word_finds_it() {
    assert_eq!(shop().paths("auth"), ["shop/login.js"]);
}

#[test]
fn the_middle_of_a_name_finds_it() {
    let shop = shop();
    let best = &shop.hits("thenticat")[0];
    assert_eq!(best.symbols[0].declaration.name, "authenticate");
    assert_eq!(shop.paths("pute_tot"), ["shop/billing.py", "shop/mail.py"]);
    assert_eq!(shop.paths("ogin"), ["shop/login.js"]);
}

#[test]
fn a_label_says_where_and_a_pull_request_says_nothing() {
    let fixture = Fixture::of(&[
        ("client/a.py", "# timeout"),
        ("server/a.py", "# timeout"),
        ("CHANGES.md", "1234"),
    ]);
    assert_eq!(fixture.paths("server timeout client")[0], "client/a.py");
    for query in ["server: timeout, client", "fix(server): timeout, client (#1234)"] {
        assert_eq!(fixture.paths(query), ["server/a.py", "client/a.py"], "{query}");
    }
}

#[test]
fn a_version_finds_where_it_is_and_where_it_goes() {
    let fixture = Fixture::of(&[
        ("setup.py", "python = '>=3.9'"),
        ("version.py", "NUMBER = '2.0.0'"),
        ("logo.svg", "<path d='M39 3 9 2 1 0'/>"),
    ]);
    assert_eq!(fixture.paths("drop 3.9"), ["setup.py"]);
    assert_eq!(fixture.paths("v2.1.0"), ["version.py"]);
}

#[test]
fn a_script_comes_after_the_language_of_the_project() {
    let files = [("a.sh", "retry retry"), ("b.py", "xx = retry"), ("c.py", "yy = 1")];
    assert_eq!(Fixture::of(&files).paths("retry"), ["b.py", "a.sh"]);
    assert_eq!(Fixture::of(&files[..2]).paths("retry"), ["a.sh", "b.py"]);
}

#[test]
fn the_kind_that_is_asked_for_leaves_room_for_source() {
    let files = ["a.md", "b.md", "c.md", "d.md", "e.md", "f.py"].map(|path| (path, "# retry"));
    assert_eq!(Fixture::of(&files).paths("docs on retry")[..3], ["a.md", "b.md", "f.py"]);
}

#[test]
fn tests_and_docs_come_after_source_unless_asked_for() {
    let shop = shop();
    assert_eq!(shop.paths("invoice").len(), 3);
    assert_eq!(shop.paths("invoice")[0], "shop/billing.py");
    assert_eq!(shop.paths("invoice rounding")[0], "shop/billing.py");
    assert_eq!(shop.paths("tests for invoice rounding")[0], "tests/test_billing.py");
    assert_eq!(shop.paths("round the invoice and add tests")[0], "shop/billing.py");
    assert_eq!(shop.paths("invoice documentation")[0], "docs/billing.md");
    assert_eq!(shop.paths("test_invoice")[0], "tests/test_billing.py");
}

#[test]
fn a_path_or_a_qualified_name_is_exact() {
    let shop = shop();
    assert_eq!(shop.hits("./shop/mail.py")[0].exact, Some(Exact::Path));
    assert_eq!(shop.hits("billing.md")[0].exact, Some(Exact::Name));
    let symbol = &shop.hits("`Session::authenticate()`")[0].symbols[0];
    assert!(symbol.is_exact);
    assert_eq!((symbol.declaration.name.as_str(), symbol.declaration.line), ("authenticate", 2));
}

#[test]
fn words_that_stand_together_win_and_are_located() {
    let gap = "pass\n".repeat(60);
    let apart = format!("# retry\n{gap}# timeout\n");
    let together = format!("{gap}# retry\n# timeout\n");
    let hits = Fixture::of(&[("a.py", &apart), ("b.py", &together)]).hits("retry on timeout");
    assert_eq!((hits[0].path.as_str(), hits[0].lines), ("b.py", Some((61, 62))));
    assert_eq!(hits[0].reasons, [Reason::InText(vec!["retry".into(), "timeout".into()])]);
}

#[test]
fn what_a_matching_file_imports_wins_a_tie() {
    let mut fixture =
        Fixture::of(&[("a.py", "# retry"), ("b.py", "# retry"), ("tests/c.py", "# retry")]);
    assert_eq!(fixture.paths("retry")[0], "a.py");
    fixture.edges.0.push(("tests/c.py", "b.py"));
    let best = &fixture.hits("retry")[0];
    assert_eq!(best.path, "b.py");
    assert!(best.reasons.contains(&Reason::ImportedBy("tests/c.py".into())));
}

#[test]
fn any_text_is_a_query() {
    let shop = shop();
    for nothing in ["", "\"(*", "-", "ß", "zebra AND path:[* TO"] {
        assert_eq!(shop.paths(nothing), [""; 0], "{nothing}");
    }
    let long: String = (0..4000).map(|number| format!(" w{number}")).collect();
    assert_eq!(shop.paths(&format!("authenticate{long}")), ["shop/login.js"]);
}

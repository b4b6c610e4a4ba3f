use std::{collections::BTreeMap, fs};

use proptest::{collection::vec, option, prelude::*, sample::select};

use crate::support::Fixture;

#[test]
fn recorded_files_wait_for_their_refresh_to_complete() {
    let fixture = Fixture::of(&[("a.txt", "walrus"), ("b.txt", "walrus")]);
    fixture.record(&[("a.txt", "penguin")], &["b.txt"]);
    assert_eq!(fixture.paths("walrus"), ["a.txt", "b.txt"]);
    assert!(fixture.paths("penguin").is_empty());

    fixture.record(&[("c.txt", "penguin")], &[]);
    fixture.complete();
    assert!(fixture.paths("walrus").is_empty());
    assert_eq!(fixture.paths("penguin"), ["a.txt", "c.txt"]);
}

#[test]
fn a_damaged_index_is_built_again() {
    for victim in ["meta.json", "held-"] {
        let fixture = Fixture::of(&[("a.txt", "walrus")]);
        fixture.record(&[("b.txt", "walrus")], &[]);
        fixture.caught_up();
        let mut files = fs::read_dir(fixture.index_folder()).unwrap().map(Result::unwrap);
        let file = files.find(|file| file.file_name().to_string_lossy().starts_with(victim));
        fs::write(file.unwrap().path(), "rubbish").unwrap();
        fixture.complete();
        assert_eq!(fixture.paths("walrus"), ["a.txt", "b.txt"], "{victim}");
    }
}

#[test]
fn the_digest_follows_the_content() {
    let digest = |text| Fixture::of(&[("a.py", text)]).digest();
    assert_eq!(digest("def one(): pass"), digest("def one(): pass"));
    assert_ne!(digest("def one(): pass"), digest("def two(): pass"));
}

#[test]
fn the_cut_among_equal_files_is_the_same_in_any_order() {
    let paths: Vec<_> = (100..340).map(|number| format!("n{number}.txt")).collect();
    let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "walrus")).collect();
    let piecewise = Fixture::new();
    // Enough segments to be merged.
    for batch in files.chunks(20).rev() {
        piecewise.record(batch, &[]);
        piecewise.complete();
        piecewise.caught_up();
    }
    let whole = Fixture::of(&files);
    assert_eq!(piecewise.hits("walrus").len(), 100);
    assert_eq!(piecewise.hits("walrus"), whole.hits("walrus"));
    assert_eq!(piecewise.digest(), whole.digest());
}

const PATHS: &[&str] = &["a.py", "pay/b.py", "pay/tax.py", "tests/test_tax.py", "README.md"];
const LINES: &[&str] =
    &["def pay_tax(): pass", "class Taxes: pass", "# payment", "payroll = 1", "# tax on pay", ""];

fn refreshes() -> impl Strategy<Value = Vec<Vec<(&'static str, Option<String>)>>> {
    let text = vec(select(LINES), 0..8).prop_map(|lines| lines.join("\n"));
    vec(vec((select(PATHS), option::weighted(0.8, text)), 1..5), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn results_do_not_depend_on_how_the_index_came_about(refreshes in refreshes()) {
        let (stepwise, mut files) = (Fixture::new(), BTreeMap::new());
        for (path, text) in refreshes.iter().inspect(|_| {
            stepwise.complete();
            stepwise.caught_up();
        }).flatten() {
            match text {
                Some(text) => stepwise.record(&[(path, text)], &[]),
                None => stepwise.record(&[], &[path]),
            }
            files.insert(*path, text.as_deref());
        }
        stepwise.complete();
        let files: Vec<_> = files.into_iter().filter_map(|(path, text)| Some((path, text?))).collect();
        let whole = Fixture::of(&files);
        prop_assert_eq!(stepwise.digest(), whole.digest());
        for query in ["pay", "tax payment", "pay_tax", "tests of taxes"] {
            prop_assert_eq!(stepwise.hits(query), whole.hits(query));
        }
    }
}

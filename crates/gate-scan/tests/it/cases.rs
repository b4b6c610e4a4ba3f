//! Each folder in `fixtures/cases` is a project or a home, with what must be found in it.

use std::{collections::BTreeSet, fs, path::Path};

use gate_scan::{Server, Status::*};
use serde_json::Value;

use crate::support::{holds, home, outputs, project};

#[test]
fn every_case_gives_what_it_expects() {
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/cases"));
    let cases: Vec<_> = cases.unwrap().map(|case| case.unwrap().path()).collect();
    assert!(cases.len() >= 15);
    for case in cases {
        let name = case.file_name().unwrap().to_str().unwrap();
        let report = if name.starts_with("home-") { home(&case) } else { project(&case) };
        let expected: Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let check = |list: &str, is_in: &dyn Fn(&Server) -> bool| {
            let names =
                expected[list].as_array().unwrap().iter().map(|it| it.get("server").unwrap_or(it));
            let wanted: BTreeSet<_> = names.map(|it| it.as_str().unwrap()).collect();
            let found = report.servers.iter().filter(|it| is_in(it)).map(|it| &*it.name).collect();
            assert_eq!(wanted, found, "{list} of {name}");
        };
        check("servers", &|_| true);
        check("leaked", &|it| holds(it, Leaked));
        check("referenced", &|it| holds(it, Referenced) && !holds(it, Leaked));
        check("production", &|it| it.production);
        assert!(report.summary.complete, "{name}");

        let leaks = expected["leaked"].as_array().unwrap();
        let credentials = report.servers.iter().flat_map(|it| &it.credentials);
        assert_eq!(credentials.filter(|it| it.status == Leaked).count(), leaks.len(), "{name}");
        let said = outputs(&report);
        assert!(leaks.iter().all(|it| !said.contains(it["value"].as_str().unwrap())), "{name}");
    }
}

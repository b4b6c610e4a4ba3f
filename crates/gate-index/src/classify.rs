use gate_facts::Language;

use crate::paths::{self, has_word};

/// What a file is for, as far as its path tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FileClass {
    Source,
    Test,
    Doc,
    /// Also data, such as translations. Settings that are code, such as `setup.py`, are source.
    Config,
}

const TEST_FOLDERS: &str =
    "test tests __tests__ __mocks__ __snapshots__ spec specs testdata e2e test-d";
const DOC_EXTENSIONS: &str = "md mdx markdown rst adoc asciidoc txt";
const DOC_NAMES: &str = "readme license licence copying changelog changes authors notice";
const CONFIG_EXTENSIONS: &str = "json jsonc json5 yaml yml toml ini cfg conf xml properties lock \
    gradle csproj sln mod work in cmake po pot csv tsv svg";
const CONFIG_NAMES: &str =
    "makefile dockerfile justfile gemfile procfile cmakelists.txt constraints.txt";

impl FileClass {
    pub fn of_path(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (name, extension) = (paths::file_name(&lower), paths::extension(&lower));
        let folders = || paths::parent(&lower).split('/');
        let is_code = Language::of_path(path).is_some();
        let is_config = !is_code
            && (has_word(CONFIG_NAMES, name)
                || has_word(CONFIG_EXTENSIONS, extension)
                || name.starts_with('.')
                || name.contains(".config.")
                || (name.starts_with("requirements") && extension == "txt"));
        let is_doc = has_word(DOC_EXTENSIONS, extension) || has_word(DOC_NAMES, name);
        let in_tests = folders().any(|it| has_word(TEST_FOLDERS, it) || it.ends_with(".tests"));

        if in_tests || (!is_doc && !is_config && is_named_as_test(path)) {
            Self::Test
        } else if is_config {
            Self::Config
        } else if is_doc || (!is_code && folders().any(|folder| has_word("doc docs", folder))) {
            Self::Doc
        } else {
            Self::Source
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Test => "test",
            Self::Doc => "doc",
            Self::Config => "config",
        }
    }
}

fn is_named_as_test(path: &str) -> bool {
    const SUFFIXES: [&str; 9] =
        ["_test", "_tests", "-test", ".test", ".test-d", ".spec", "_unittest", "Test", "Tests"];
    let stem = paths::stem(path);
    matches!(stem, "test" | "tests" | "conftest")
        || stem.starts_with("test_")
        || stem.starts_with("test-")
        || SUFFIXES.iter().any(|suffix| stem.ends_with(suffix))
        || path.ends_with("_spec.rb")
}

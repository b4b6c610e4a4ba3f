use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gate_facts::{FileFacts, Language};
use gate_index::{Resolver, Source, extract};

#[derive(Debug, Clone, Default)]
pub struct Repository(pub BTreeMap<String, String>);

impl Source for Repository {
    fn facts(&self, path: &str) -> Option<Arc<FileFacts>> {
        let facts = extract(Language::of_path(path)?, self.0.get(path)?.as_bytes());
        Some(Arc::new(FileFacts::decode(&facts.encode()).expect("extracted facts are valid")))
    }

    fn text(&self, path: &str) -> Option<String> {
        self.0.get(path).cloned()
    }
}

impl Repository {
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self(files.iter().map(|&(path, text)| (path.into(), text.into())).collect())
    }

    pub fn resolver(&self) -> Resolver {
        Resolver::new(self.0.keys().cloned(), Arc::new(self.clone()))
    }

    /// `expected` is the imported files in order, separated by spaces.
    #[track_caller]
    pub fn imports(&self, path: &str, expected: &str) -> &Self {
        let imports = self.resolver().resolve(path).imports;
        let files: Vec<_> = imports.into_iter().map(|edge| edge.file).collect();
        assert_eq!(files.join(" "), expected, "imports of {path}");
        self
    }

    /// `expected` is every `file#symbol` that the symbol `from` refers to, separated by spaces.
    #[track_caller]
    pub fn refers(&self, path: &str, from: &str, expected: &str) -> &Self {
        let facts = self.facts(path).expect("a source file");
        assert!(facts.symbol_keys().iter().any(|key| key.qualified_name == from), "no {from}");
        let references = self.resolver().resolve(path).references.into_iter();
        let found: BTreeSet<_> = references
            .filter(|edge| edge.from.as_ref().is_some_and(|key| key.qualified_name == from))
            .map(|edge| format!("{}#{}", edge.file, edge.symbol.qualified_name))
            .collect();
        let expected: BTreeSet<_> = expected.split_whitespace().map(str::to_owned).collect();
        assert_eq!(found, expected, "references of {from} in {path}");
        self
    }
}

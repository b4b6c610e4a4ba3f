//! Prints the edges of a git checkout's tracked files, for `benches/corpora/score.py`.
//!
//!     edges FOLDER               importer and imported, separated by a tab
//!     edges FOLDER references    referring file, line and symbol, then declaring file and symbol

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs, io};

use gate_facts::{Coverage, FileFacts, Language};
use gate_index::{IGNORE_FILE, Resolver, Selector, Source, extract};

struct Checkout {
    root: PathBuf,
    facts: BTreeMap<String, Arc<FileFacts>>,
}

impl Source for Checkout {
    fn facts(&self, path: &str) -> Option<Arc<FileFacts>> {
        self.facts.get(path).cloned()
    }

    fn text(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::args().nth(1).ok_or("usage: edges FOLDER [references]")?);
    let print_references = env::args().nth(2).is_some();
    let listed = Command::new("git").arg("-C").arg(&root).args(["ls-files", "-z"]).output()?;
    if !listed.status.success() {
        return Err(String::from_utf8_lossy(&listed.stderr).into());
    }
    let selector = Selector::new(&fs::read(root.join(IGNORE_FILE)).unwrap_or_default())?;

    let started = Instant::now();
    let (mut paths, mut facts) = (Vec::new(), BTreeMap::new());
    for path in String::from_utf8_lossy(&listed.stdout).split_terminator('\0') {
        // A submodule, or a link to a folder, has no content.
        let Ok(content) = fs::read(root.join(path)) else { continue };
        if selector.skip_path(path).or(Selector::skip_content(&content)).is_none() {
            paths.push(path.to_owned());
            if let Some(language) = Language::of_path(path) {
                facts.insert(path.to_owned(), Arc::new(extract(language, &content)));
            }
        }
    }
    eprintln!("extracted {} of {} files in {:.2?}", facts.len(), paths.len(), started.elapsed());
    for (path, _) in facts.iter().filter(|(_, facts)| facts.coverage == Coverage::OverLimit) {
        eprintln!("over a limit: {path}");
    }

    let started = Instant::now();
    let resolver = Resolver::new(paths.clone(), Arc::new(Checkout { root, facts }));
    let mut out = BufWriter::new(io::stdout().lock());
    for path in &paths {
        let resolution = resolver.resolve(path);
        if print_references {
            for edge in resolution.references {
                let from = edge.from.map(|key| key.qualified_name).unwrap_or_default();
                let to = edge.symbol.qualified_name;
                writeln!(out, "{path}\t{}\t{from}\t{}\t{to}", edge.line, edge.file)?;
            }
        } else {
            for edge in resolution.imports {
                writeln!(out, "{path}\t{}", edge.file)?;
            }
        }
    }
    eprintln!("resolved in {:.2?}", started.elapsed());
    Ok(out.flush()?)
}

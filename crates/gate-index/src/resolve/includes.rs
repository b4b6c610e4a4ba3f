//! Languages whose imports name files and bind no names.

use gate_facts::Import;

use super::family::Rules;
use super::files::{FileId, Files};
use super::lookup::Lookup;
use crate::paths;

pub(super) struct C;
pub(super) struct Ruby;

/// The files whose paths end in `suffix`, each with the folder that would have to be searched.
fn ending_in<'f>(files: &'f Files, suffix: &str) -> impl Iterator<Item = (&'f str, FileId)> {
    files.named(paths::file_name(suffix)).iter().filter_map(move |&file| {
        let folder = files.path(file).strip_suffix(suffix)?;
        Some((if folder.is_empty() { folder } else { folder.strip_suffix('/')? }, file))
    })
}

fn beside(files: &Files, file: FileId, relative: &str) -> Option<FileId> {
    files.id(&paths::follow(paths::parent(files.path(file)), relative)?)
}

impl Rules for C {
    fn imported_files(
        &self,
        lookup: &mut Lookup<'_>,
        file: FileId,
        import: &Import,
    ) -> Vec<FileId> {
        let (files, from) = (lookup.files, lookup.files.path(file));
        let header = import.specifier.trim_matches(['<', '>']);
        let found = if import.specifier.starts_with('<') {
            // Elsewhere, a file of the same name is likely a stand-in for a system header.
            let is_public = |folder: &str| {
                paths::file_name(folder) == "include"
                    || (header.contains('/') && matches!(folder, "" | "src"))
            };
            paths::nearest(from, ending_in(files, header).filter(|(at, _)| is_public(at)))
        } else {
            beside(files, file, header).or_else(|| paths::nearest(from, ending_in(files, header)))
        };
        Vec::from_iter(found)
    }
}

impl Rules for Ruby {
    fn imported_files(
        &self,
        lookup: &mut Lookup<'_>,
        file: FileId,
        import: &Import,
    ) -> Vec<FileId> {
        let files = lookup.files;
        let feature = format!("{}.rb", import.specifier.trim_end_matches(".rb"));
        if feature.starts_with('.') {
            return Vec::from_iter(beside(files, file, &feature));
        }
        let on_load_path = ending_in(files, &feature)
            .filter(|(folder, _)| matches!(paths::file_name(folder), "lib" | "test" | "spec"));
        Vec::from_iter(paths::nearest(files.path(file), on_load_path))
    }
}

//! The programs that own a repository's hooks, and would overwrite or ignore a script of Gate's.

use std::path::Path;

use gate_schema::{Result, words};

use crate::{Change, Hook, edits::Edits, files, script};

words! {
    pub enum Manager {
        Husky = "husky",
        Lefthook = "lefthook",
        PreCommit = "pre-commit",
    }
}

const SHEBANG: &str = "#!/bin/sh\n";
const LEFTHOOK_OWN: &str = "lefthook-gate.yml";
const LEFTHOOK_HEADER: &str =
    "# Gate's commit gate. Lefthook runs commands by name, and Gate's must come last.\n";

/// The folder of the user's scripts, from the root, if `hooks` is Husky's.
pub fn husky_folder(root: &Path, hooks: &Path) -> Option<String> {
    // From version 9, git runs the scripts in `_`, and they run the user's.
    let folder = if hooks.ends_with("_") { hooks.parent()? } else { hooks };
    let is_huskys = folder.ends_with(".husky") || folder.join("_/husky.sh").exists();
    Some(folder.strip_prefix(root).ok().filter(|_| is_huskys)?.to_str()?.to_owned())
}

pub fn add_to_husky(edits: &mut Edits, folder: &str, hook: Hook) -> Result<Option<Change>> {
    let file = format!("{folder}/{hook}");
    let present = edits.read(&file)?.unwrap_or_else(|| SHEBANG.to_owned());
    if script::starts_gate(&script::without_block(&present), hook) {
        return Ok(None);
    }
    edits.write(&file, script::with_call(&present, hook), files::EXECUTABLE)
}

pub fn remove_from_husky(edits: &mut Edits, folder: &str, hook: Hook) -> Result<Option<Change>> {
    edits.undo(&format!("{folder}/{hook}"), |text| {
        Some(script::without_block(text)).filter(|rest| rest != SHEBANG || rest == text)
    })
}

/// Lefthook's main config, from the root.
pub fn lefthook_config(root: &Path) -> Option<String> {
    let endings = ["yml", "yaml", "toml", "json", "jsonc"];
    let mut names = ["lefthook", ".lefthook", ".config/lefthook"]
        .into_iter()
        .flat_map(|stem| endings.map(|ending| format!("{stem}.{ending}")));
    names.find(|name| root.join(name).is_file())
}

/// Whether this hook script is one that Lefthook wrote.
pub fn is_lefthooks(script: &str) -> bool {
    script.contains("call_lefthook")
}

pub fn lefthook_starts_gate(root: &Path, config: &str, hook: Hook) -> bool {
    let config = files::peek(&root.join(config));
    let own = extends_gate(&config).then(|| files::peek(&root.join(LEFTHOOK_OWN)));
    [config].iter().chain(&own).any(|text| script::starts_gate(text, hook))
}

fn extends_gate(config: &str) -> bool {
    config.lines().any(|line| script::is_code(line) && line.contains(LEFTHOOK_OWN))
}

/// Gate's jobs go in a file of their own, which the config extends. Also gives what is left to do.
pub fn add_to_lefthook(
    edits: &mut Edits,
    config: &str,
    runs: impl Fn(Hook) -> bool,
) -> Result<(Vec<Change>, Option<String>)> {
    let present = edits.read(config)?.unwrap_or_default();
    // A job for any other hook would have Lefthook take that over, and push aside what is there.
    let own =
        Hook::ALL.iter().copied().filter(|hook| runs(*hook) || present.contains(hook.as_str()));
    let jobs: String = own.map(lefthook_job).collect();
    if jobs.is_empty() {
        return Ok(Default::default());
    }
    let jobs = format!("{LEFTHOOK_HEADER}{jobs}");
    let mut changes = Vec::from_iter(edits.write(LEFTHOOK_OWN, jobs, files::PLAIN)?);
    if extends_gate(&present) {
        return Ok((changes, None));
    }
    // A key can be appended only to a single YAML mapping in block style that lacks it.
    let mut lines = present.trim_start_matches('\u{feff}').lines();
    let is_in_the_way = |line: &str| ["extends", "{", "..."].iter().any(|it| line.starts_with(it));
    if !config.ends_with("ml") || config.ends_with("toml") || lines.any(is_in_the_way) {
        return Ok((changes, Some(format!("Add `{LEFTHOOK_OWN}` to `extends` in {config}."))));
    }
    let extended = script::with_block(&present, &format!("extends:\n  - {LEFTHOOK_OWN}\n"));
    changes.extend(edits.write(config, extended, files::PLAIN)?);
    Ok((changes, None))
}

pub fn remove_from_lefthook(edits: &mut Edits, config: &str) -> Result<Vec<Change>> {
    let config = edits.undo(config, |text| Some(without_extension(text)))?;
    let own = edits
        .undo(LEFTHOOK_OWN, |text| (!text.starts_with(LEFTHOOK_HEADER)).then(|| text.to_owned()))?;
    Ok(config.into_iter().chain(own).collect())
}

/// A config can have only one `extends`, so a person may have added to the list that Gate began.
fn without_extension(config: &str) -> String {
    let is_item = |line: &&str| line.starts_with([' ', '-']);
    let code = config.lines().filter(|line| script::is_code(line));
    let items = code.skip_while(|line| !line.starts_with("extends:")).skip(1).take_while(is_item);
    if items.count() < 2 || !config.lines().any(script::is_marker) {
        return script::without_block(config);
    }
    let own = format!("- {LEFTHOOK_OWN}");
    let lines = config.split_inclusive('\n');
    lines.filter(|line| !script::is_marker(line) && line.trim() != own).collect()
}

fn lefthook_job(hook: Hook) -> String {
    format!(
        "{hook}:\n  commands:\n    zz-gate:\n      run: {}\n      \
         fail_text: \"Gate says why above. If it is missing, install it on PATH.\"\n",
        script::command(hook)
    )
}

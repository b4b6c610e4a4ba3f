//! The shell that starts Gate from a hook. It names no path, so it can be committed.

use crate::Hook;

/// In git's configuration: the program to run if `gate` is not on `PATH`, and the data folder.
pub const PROGRAM_SETTING: &str = "gate.program";
pub const DATA_SETTING: &str = "gate.dataDir";
/// In the git directory, between `pre-commit` and the end of the commit. Its first line is git's
/// process id if `pre-commit` ran.
pub const PASS_FILE: &str = "gate-pass";

const HEADER: &str = "# Gate's commit gate. `gate hook uninstall` takes it out.";
const BEGIN: &str = "# >>> Gate's commit gate";
const END: &str = "# <<< Gate's commit gate";

pub fn command(hook: Hook) -> String {
    format!("gate hook run {hook}")
}

pub fn is_stub(script: &str) -> bool {
    script.contains(HEADER)
}

/// Whether a script starts Gate, by a line of Gate's or by the user's own.
pub fn starts_gate(script: &str, hook: Hook) -> bool {
    script.lines().any(|line| is_code(line) && line.contains(&format!(" hook run {hook}")))
}

pub fn is_chained(stub: &str) -> bool {
    stub.contains("\nearlier=")
}

/// A whole hook. `earlier` is the one that was there, which runs first because it may restage files.
/// A `shared` folder serves other repositories too.
pub fn stub(hook: Hook, earlier: Option<&str>, shared: bool) -> String {
    let mut script = format!("#!/bin/sh\n{HEADER}\n");
    if let Some(earlier) = earlier {
        let start = start_of(earlier);
        script += &format!("earlier=$(dirname \"$0\")/{hook}.backup\n");
        let on_failure = if hook.can_refuse() { " || exit" } else { "" };
        script += &format!("if [ -x \"$earlier\" ]; then {start} \"$@\"{on_failure}; fi\n");
    }
    if shared {
        script += &format!("git config --local {DATA_SETTING} >/dev/null || exit 0\n");
    }
    if hook == Hook::PrepareCommitMsg {
        script += &format!(
            "# Nothing is left to decide if this very git has passed pre-commit.\n\
             read -r git 2>/dev/null <\"${{1%/*}}/{PASS_FILE}\" && [ \"$git\" = \"$PPID\" ] && exit 0\n"
        );
    }
    format!("{script}{}exec \"$gate\" hook run {hook}\n", find_gate(hook))
}

/// A script that acts on its own name is read under the hook's name, since its file has another.
fn start_of(earlier: &str) -> String {
    let shell = earlier.lines().next().and_then(|line| line.strip_prefix("#!")).map(str::trim);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " /-_.".contains(c);
    let is_shell = |word: &str| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash"));
    let shell = shell.filter(|line| line.chars().all(is_plain) && line.split(' ').any(is_shell));
    match shell {
        Some(shell) if reads_own_name(earlier) => {
            format!("earlier=$earlier {shell} -c '. \"$earlier\"' \"$0\"")
        }
        _ => "\"$earlier\"".to_owned(),
    }
}

fn reads_own_name(script: &str) -> bool {
    // One that follows `$0` to its real file must be started from the link that leads there.
    let finds_itself = ["BASH_SOURCE", "readlink", "realpath"].iter().any(|it| script.contains(it));
    (script.contains("$0") || script.contains("${0")) && !finds_itself
}

/// Adds Gate to a script of the user's. It comes last, unless the script may succeed before that.
pub fn with_call(text: &str, hook: Hook) -> String {
    let text = without_block(text);
    let (body, rest) = text.split_at(end_of(&text));
    // An `exit` that has code after it is in a branch, which may never be taken.
    if body.lines().any(may_succeed) || rest.lines().skip(1).any(is_code) {
        let is_preamble = |line: &&str| line.starts_with("#!") || line.contains("/husky.sh");
        let at = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
        return insert_block(&text, at, &call(hook));
    }
    // `sh -e` goes on after `a && b` fails, and only its being last made the hook fail.
    let is_status_used = rest.is_empty() || matches!(rest.lines().next(), Some("exit" | "exit $?"));
    let guard = if hook.can_refuse() && is_status_used { "(exit $?) || exit\n" } else { "" };
    insert_block(&text, body.len(), &format!("{guard}{}", call(hook)))
}

/// Whether a line may end its script without failing it.
fn may_succeed(line: &str) -> bool {
    let words = Vec::from_iter(line.split([' ', '\t', ';']).filter(|word| !word.is_empty()));
    let fails = |at: usize| {
        let is_or_else = at > 0 && words[at - 1] == "||";
        match words.get(at + 1).and_then(|code| code.parse::<u8>().ok()) {
            Some(code) => code != 0,
            None => is_or_else,
        }
    };
    let exits = (0..words.len()).any(|at| words[at] == "exit" && !fails(at));
    is_code(line) && (exits || line.split([';', '&', '|']).any(replaces_shell))
}

/// `exec PROGRAM`, but neither `exec >FILE` nor `pnpm exec`.
fn replaces_shell(command: &str) -> bool {
    let is_keyword = |word: &&str| matches!(*word, "then" | "else" | "do" | "{");
    let mut words = command.split_whitespace().skip_while(is_keyword);
    words.next() == Some("exec") && words.next().is_some_and(|word| !word.contains(['<', '>']))
}

pub fn is_code(line: &str) -> bool {
    !matches!(line.trim_start().chars().next(), None | Some('#'))
}

/// Lines for a script that goes on afterwards.
fn call(hook: Hook) -> String {
    format!("{}\"$gate\" hook run {hook} || exit\n", find_gate(hook))
}

fn find_gate(hook: Hook) -> String {
    let loss = if hook.can_refuse() { "COMMIT BLOCKED" } else { "The commit is not recorded" };
    format!(
        "gate=gate\n\
         command -v gate >/dev/null || gate=$(git config {PROGRAM_SETTING} || echo gate)\n\
         if ! command -v \"$gate\" >/dev/null; then\n  \
           echo '{loss}: the program gate is missing. Install it on PATH, then run: gate hook init' >&2\n  \
           exit 1\n\
         fi\n"
    )
}

/// Adds marked lines to a script or a YAML file: at its end, or before it leaves for good.
pub fn with_block(text: &str, lines: &str) -> String {
    let text = without_block(text);
    insert_block(&text, end_of(&text), lines)
}

fn end_of(text: &str) -> usize {
    let leaves = |line: &&str| matches!(line.trim_end().split(' ').next(), Some("exit" | "exec"));
    let is_last = |line: &&str| leaves(line) && !line.contains(['<', '>']);
    text.split_inclusive('\n').take_while(|line| !is_last(line)).map(str::len).sum()
}

fn insert_block(text: &str, at: usize, lines: &str) -> String {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (before, after) = text.split_at(at);
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { end };
    format!("{before}{gap}{}{after}", format!("{BEGIN}\n{lines}{END}\n").replace('\n', end))
}

pub fn is_marker(line: &str) -> bool {
    matches!(line.trim(), BEGIN | END)
}

pub fn without_block(text: &str) -> String {
    let around = text.split_once(BEGIN).and_then(|(before, rest)| {
        let after = rest.split_once(END)?.1;
        Some((before, after.split_once('\n').map_or("", |(_, after)| after)))
    });
    around.map_or_else(|| text.to_owned(), |(before, after)| format!("{before}{after}"))
}

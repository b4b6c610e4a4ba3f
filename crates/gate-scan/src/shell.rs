//! Takes command lines apart, without running or expanding anything.
//!
//! A POSIX splitter will not do: these are also lines for `cmd` and PowerShell, whose backslashes are parts of paths,
//! and a client's references must stay whole.

use crate::{
    reference,
    text::{has_drive, is_one_of},
};

const SHELLS: &[&str] =
    &["sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "cmd", "powershell", "pwsh"];
const MAX_NESTED_SHELLS: usize = 4;

#[derive(Clone)]
pub struct Word {
    pub text: String,
    pub line: u32,
    /// It is `;`, `&` or `|` between two commands.
    pub separates: bool,
    /// A shell will expand it, whatever the client does.
    pub in_script: bool,
}

impl Word {
    pub fn new(text: String, line: u32) -> Self {
        Self { text, line, separates: false, in_script: false }
    }
}

/// `npx` for `C:\Program Files\nodejs\NPX.cmd`.
pub fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    [".exe", ".cmd", ".bat"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name).into()
}

pub fn is_shell(path: &str) -> bool {
    SHELLS.contains(&&*program_name(path))
}

/// Whether a shell takes what follows as its script.
pub fn is_script_flag(flag: &str) -> bool {
    is_one_of(flag, &["/c", "/k", "-command"])
        || flag
            .strip_prefix('-')
            .is_some_and(|it| it.contains('c') && it.chars().all(|c| "celiux".contains(c)))
}

pub fn split(line: &str, number: u32) -> Vec<Word> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let masked = reference::mask(line);
    let mut characters = line.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let next = characters.peek().map(|(_, next)| *next);
        // As in an unquoted `?a=1&b=2`.
        let is_in_url = character == '&'
            && next != Some('&')
            && word.as_ref().is_some_and(|it| it.contains('?'));
        // As in `2>&1` and `&>log`.
        let redirects = character == '&'
            && (next == Some('>') || word.as_ref().is_some_and(|it| it.ends_with(['>', '<'])));
        match (masked.as_bytes()[at], quote) {
            (b'\\', None | Some('"'))
                if next == Some('"') || (quote.is_none() && next == Some(' ')) =>
            {
                word.get_or_insert_default().extend(characters.next().map(|(_, next)| next))
            }
            (b'"' | b'\'', Some(open)) if open == character => quote = None,
            (b'"' | b'\'', None) => (quote, _) = (Some(character), word.get_or_insert_default()),
            (b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|', None)
                if !is_in_url && !redirects =>
            {
                words.extend(word.take().map(|text| Word::new(text, number)));
                if !" \t\r".contains(character) {
                    let doubled = characters.next_if(|(_, next)| *next == character).is_some();
                    let text = if character == '|' && !doubled { "|" } else { ";" };
                    words.push(Word { separates: true, ..Word::new(text.into(), number) });
                }
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word.map(|text| Word::new(text, number)));
    words
}

/// Some clients take a whole command line where a program belongs, but a path may hold spaces too.
pub fn split_command(command: &str, line: u32) -> Vec<Word> {
    let is_path = command.starts_with(['/', '~', '\\', '.', '$', '%']) || has_drive(command);
    let ends_as_path = command.rsplit(' ').next().is_some_and(|last| last.contains(['/', '\\']));
    let has_arguments = [" -", " /", " ~", " @", "=", "://", "|", "&&", ";"]
        .iter()
        .any(|sign| command.contains(sign));
    if is_path && ends_as_path && !has_arguments {
        return vec![Word::new(command.into(), line)];
    }
    split(command, line)
}

/// Replaces the script that is given to a shell with its words.
pub fn open_scripts(argv: Vec<Word>) -> Vec<Word> {
    let mut waiting: Vec<_> = argv.into_iter().rev().collect();
    let (mut words, mut in_shell, mut opened) = (Vec::new(), false, 0);
    while let Some(word) = waiting.pop() {
        if in_shell && is_script_flag(&word.text) && opened < MAX_NESTED_SHELLS {
            (in_shell, opened) = (false, opened + 1);
            let script = waiting.pop().map(|script| split_command(&script.text, script.line));
            waiting.extend(script.unwrap_or_default().into_iter().rev());
            for word in &mut waiting {
                word.in_script = true;
                word.separates |= matches!(&*word.text, "&&" | "&" | "|");
            }
        }
        in_shell |= is_shell(&word.text);
        words.push(word);
    }
    words
}

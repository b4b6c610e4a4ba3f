//! Asking a person.

use std::{
    fs::File,
    io::{self, BufRead, IsTerminal, Write},
    os::fd::AsFd,
};

use anstream::AutoStream;
use gate_schema::{Error, ErrorCode, Result};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::out::{self, Line, bold, dim, spans};

pub fn is_present() -> bool {
    io::stdin().is_terminal()
}

/// The name under which the person's decisions are recorded.
pub fn login() -> String {
    let named = ["LOGNAME", "USER"].into_iter().filter_map(|name| std::env::var(name).ok());
    let named =
        named.map(|name| out::clean(name.trim())).find(|name| (1..=80).contains(&name.len()));
    named.unwrap_or_else(|| format!("uid-{}", rustix::process::getuid().as_raw()))
}

pub fn show(lines: &[Line]) {
    write(&lines.iter().map(|line| format!("{line}\n")).collect::<String>());
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    Ok(choose(question, &["yes", "no"], if default { "yes" } else { "no" })? == "yes")
}

/// The answer is one of `choices`, or its first letter. An empty one takes `default`.
pub fn choose<'a>(question: &str, choices: &[&'a str], default: &'a str) -> Result<&'a str> {
    let shown = choices.iter().map(|choice| {
        let word = if choices.len() == 2 { &choice[..1] } else { choice };
        if *choice == default { word[..1].to_uppercase() + &word[1..] } else { word.to_owned() }
    });
    let prompt =
        spans![bold(question), dim(format!(" [{}] ", shown.collect::<Vec<_>>().join("/")))];
    loop {
        let answer = read(&prompt)?.to_lowercase();
        match choices.iter().find(|choice| answer == **choice || answer == choice[..1]) {
            Some(choice) => return Ok(choice),
            None if answer.is_empty() => return Ok(default),
            None => show(&[format!("Answer {}.", choices.join(" or ")).into()]),
        }
    }
}

/// An empty answer takes `default`.
pub fn ask(question: &str, default: &str) -> Result<String> {
    let answer = read(&spans![bold(question), dim(format!(" [{default}]")), ": "])?;
    Ok(if answer.is_empty() { default.to_owned() } else { answer })
}

/// One line, which is not shown as it is typed.
pub fn ask_hidden(question: &str) -> Result<String> {
    let failed =
        |error| Error::internal(format!("The terminal cannot hide what is typed: {error}."));
    let stdin = io::stdin();
    let usual = tcgetattr(&stdin).map_err(failed)?;
    let mut hidden = usual.clone();
    // Ctrl-C ends the line rather than the process, which would leave the terminal hidden.
    hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    hidden.special_codes[SpecialCodeIndex::VEOL] = usual.special_codes[SpecialCodeIndex::VINTR];
    tcsetattr(&stdin, OptionalActions::Flush, &hidden).map_err(failed)?;
    write(&spans![bold(question), dim(" (not shown)"), ": "].to_string());
    // A terminal gives one line at each read.
    let line = stdin.lock().fill_buf().map(<[u8]>::to_vec).unwrap_or_default();
    stdin.lock().consume(line.len());
    let has_more = rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0);
    // This discards the rest of a paste, which the shell would otherwise run.
    tcsetattr(&stdin, OptionalActions::Flush, &usual).map_err(failed)?;
    write("\n");
    match line.strip_suffix(b"\n") {
        None => Err(unanswered()),
        Some(_) if has_more => {
            Err(Error::invalid("", "The answer has several lines.")
                .hint("Give it in a file instead."))
        }
        Some(answer) => Ok(String::from_utf8_lossy(answer).into_owned()),
    }
}

fn read(prompt: &Line) -> Result<String> {
    write(&prompt.to_string());
    let mut answer = String::new();
    if let Ok(1..) = io::stdin().read_line(&mut answer) {
        return Ok(answer.trim().to_owned());
    }
    write("\n");
    Err(unanswered())
}

fn unanswered() -> Error {
    Error::new(ErrorCode::HumanReviewRequired, "No answer was given.")
        .hint("Run it again, and answer the question.")
}

/// A question goes to the terminal that answers it, wherever the output was sent.
fn write(text: &str) {
    let to_terminal = io::stdin().as_fd().try_clone_to_owned().map(File::from);
    if to_terminal
        .and_then(|terminal| AutoStream::auto(terminal).write_all(text.as_bytes()))
        .is_err()
    {
        // The terminal was opened only for reading. If stderr fails too, nothing is left to try.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
}

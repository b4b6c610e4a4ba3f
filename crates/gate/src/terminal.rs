//! Asking a person.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    os::fd::AsFd,
};

use anstream::AutoStream;
use gate_schema::{Error, ErrorCode, Result};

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

fn read(prompt: &Line) -> Result<String> {
    write(&prompt.to_string());
    let mut answer = String::new();
    if let Ok(1..) = io::stdin().read_line(&mut answer) {
        return Ok(answer.trim().to_owned());
    }
    write("\n");
    Err(Error::new(ErrorCode::HumanReviewRequired, "No answer was given.")
        .hint("Run it again, and answer the question."))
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

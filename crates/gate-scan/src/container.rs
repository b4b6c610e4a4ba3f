//! What `docker run` gives a container of the host.

use crate::{reference, shell::Word, text::has_drive};

const SHORT_SWITCHES: [char; 5] = ['d', 'i', 'P', 'q', 't'];
/// Every other flag of `docker run` takes a value.
const SWITCHES: &[&str] = &[
    "--detach",
    "--disable-content-trust",
    "--help",
    "--init",
    "--interactive",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--privileged",
    "--publish-all",
    "--quiet",
    "--read-only",
    "--rm",
    "--sig-proxy",
    "--tty",
    "--use-api-socket",
];

#[derive(Default)]
pub struct Container<'a> {
    pub image: Option<&'a Word>,
    pub mounts: Vec<Mount<'a>>,
    /// The line of a flag that gives it the host's powers.
    pub privileged: Option<u32>,
}

pub struct Mount<'a> {
    pub host: &'a str,
    pub read_only: bool,
    pub line: u32,
}

/// Reads what follows `docker`, up to the image, and tells how many words that was. None unless it is `run`.
pub fn read<'a>(words: &[&'a Word]) -> Option<(Container<'a>, usize)> {
    let start = words.iter().take(6).position(|word| word.text == "run")?;
    if words[..start].iter().any(|word| matches!(&*word.text, "mcp" | "compose" | "exec")) {
        return None;
    }
    let (mut container, mut rest) = (Container::default(), words[start + 1..].iter().copied());
    while let Some(word) = rest.next() {
        let Some(letters) = word.text.strip_prefix('-') else {
            container.image = Some(word);
            break;
        };
        let is_switch = SWITCHES.contains(&&*word.text)
            || letters.chars().all(|c| c == '-' || SHORT_SWITCHES.contains(&c));
        let (flag, value, line) = match word.text.split_once('=') {
            Some((flag, value)) => (flag, value, word.line),
            None if is_switch => (&*word.text, "true", word.line),
            None if letters.len() > 2 && letters.starts_with(['v', 'e', 'p']) => {
                (&word.text[..2], &word.text[2..], word.line)
            }
            None => rest
                .next()
                .map_or((&*word.text, "", word.line), |next| (&word.text, &next.text, next.line)),
        };
        match (flag, value.trim_start_matches("CAP_")) {
            ("--privileged", "true")
            | ("--cap-add", "ALL" | "all" | "SYS_ADMIN")
            | ("--pid", "host") => container.privileged = Some(line),
            ("--use-api-socket", "true") => container.mounts.push(Mount {
                host: "/var/run/docker.sock",
                read_only: false,
                line,
            }),
            ("-v" | "--volume", _) => container.mounts.extend(volume(value, line)),
            // Switches may come before it in one word, as in `-itv`.
            _ if letters.trim_start_matches(SHORT_SWITCHES) == "v" => {
                container.mounts.extend(volume(value, line));
            }
            ("--mount", _) => container.mounts.extend(mount(value, line)),
            _ => {}
        }
    }
    Some((container, words.len() - rest.len()))
}

/// `HOST:CONTAINER[:OPTIONS]`
fn volume(spec: &str, line: u32) -> Option<Mount<'_>> {
    let drive = if has_drive(spec) { 2 } else { 0 };
    let parts = reference::split(&spec[drive..], &[':']);
    let read_only = parts.last()?.split(',').any(|option| option == "ro");
    (parts.len() > 1).then(|| Mount { host: &spec[..drive + parts[0].len()], read_only, line })
}

/// `type=bind,src=HOST,dst=CONTAINER[,ro]`
fn mount(spec: &str, line: u32) -> Option<Mount<'_>> {
    let parts = reference::split(spec, &[',']);
    let host =
        parts.iter().find_map(|part| part.strip_prefix("src=").or(part.strip_prefix("source=")))?;
    let read_only =
        parts.iter().any(|part| matches!(*part, "ro" | "readonly" | "ro=true" | "readonly=true"));
    Some(Mount { host, read_only, line })
}

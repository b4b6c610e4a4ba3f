//! Getting a person's attention.

use std::{
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use crate::os;

const PATIENCE: Duration = Duration::from_secs(2);
const MAX_CHARS: usize = 500;

/// Shows a notification if this desktop has a way to, and says whether it did. Takes at most two seconds.
pub fn desktop_notification(title: &str, body: &str) -> bool {
    let mut notifier = os::notifier(&plain(title), &plain(body));
    let Ok(mut child) =
        notifier.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    else {
        return false;
    };
    let started = Instant::now();
    while started.elapsed() < PATIENCE && matches!(child.try_wait(), Ok(None)) {
        thread::sleep(Duration::from_millis(10));
    }
    let _ = child.kill();
    child.wait().is_ok_and(|status| status.success())
}

fn plain(text: &str) -> String {
    text.chars()
        .take(MAX_CHARS)
        .map(|c| if c.is_control() && c != '\n' { ' ' } else { c })
        .collect()
}

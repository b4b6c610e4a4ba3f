//! Spinners and progress bars, drawn on stderr if that is a terminal.

use std::time::Duration;

use gate_log::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// Gone from the screen once dropped.
pub struct Activity(ProgressBar);

impl Activity {
    pub fn spinner(message: &str) -> Self {
        let spinner = Self::new("{spinner:.cyan} {msg} {elapsed:.dim}", message);
        spinner.0.enable_steady_tick(Duration::from_millis(100));
        spinner
    }

    pub fn bar(message: &str) -> Self {
        Self::new("{msg} {wide_bar:.cyan} {human_pos}/{human_len}", message)
    }

    fn new(template: &str, message: &str) -> Self {
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self(ProgressBar::no_length().with_style(style).with_message(super::clean(message)))
    }

    pub fn advance(&self, progress: Progress) {
        self.0.set_length(progress.total);
        self.0.set_position(progress.done);
    }

    /// Takes it off the screen while `print` writes.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

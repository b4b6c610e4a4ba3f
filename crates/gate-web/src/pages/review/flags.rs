//! The changes that deserve a second look.

use gate_app::changes::{ChangedFile, FileMode, Flag};
use maud::{Markup, html};

use super::step::Review;
use crate::{
    href,
    ui::{self, Icon, Tone},
};

/// Its badge, what such a file is called, and why it matters.
pub fn words(flag: Flag) -> (&'static str, &'static str, &'static str) {
    match flag {
        Flag::Check => ("run by a check", "check script", "This decides what passing means."),
        Flag::Test => ("test", "test file", "A check proves only what its tests ask."),
        Flag::Build => ("build", "build file", "This can change what the checks run."),
        Flag::Ci => ("CI", "CI file", "This will run with your CI's secrets."),
        Flag::Agent => ("agent rules", "agent instruction file", "Later agents will follow this."),
        Flag::Mode => ("mode", "file mode", "An executable, a symlink or a submodule."),
        Flag::Lockfile => ("lockfile", "lockfile", "It pins the code that gets installed."),
        Flag::Generated => ("generated", "generated file", "Generated or vendored, by its path."),
        Flag::Binary => ("binary", "binary file", "It has no lines to compare."),
        Flag::Renamed => ("renamed", "renamed file", "It had another path."),
    }
}

pub fn badges(file: &ChangedFile) -> Markup {
    html! {
        @for flag in &file.flags {
            @let (label, _, why) = words(*flag);
            @let label = match (flag, file.new.map(|new| new.mode)) {
                (Flag::Mode, Some(FileMode::File)) => "now a plain file",
                (Flag::Mode, Some(mode)) => mode.as_str(),
                _ => label,
            };
            span title=(why) { (ui::badge(if flag.needs_care() { Tone::Warning } else { Tone::Neutral }, label)) }
        }
    }
}

pub fn panel(review: &Review) -> Markup {
    let (run, flagged) = (review.run, &review.changes.flagged);
    let notable: Vec<_> = flagged.iter().filter(|(flag, _)| flag.needs_care()).collect();
    html! {
        section.card.panel {
            header.card-head { h2 { (Icon::Review) "Worth a look" } }
            @if notable.is_empty() {
                p.muted {
                    "No test, build script or CI file changed"
                    @if review.is_whole() { "." } @else { " since " (ui::commit(review.changes.from)) "." }
                }
            } @else {
                ul.flags {
                    @for (flag, files) in notable {
                        @let (_, noun, why) = words(*flag);
                        li {
                            (Icon::Alert)
                            span {
                                a href={ (review.href(&[("only", flag.as_str()), ("page", "")])) "#changes" } {
                                    (ui::count(*files, noun)) " changed"
                                }
                                small { (why) }
                            }
                        }
                    }
                }
            }
            h3 { "Impact" }
            div id={ "impact-" (run.head_sha) } .impact data-keep data-impact={ (href::run(run.project_id, run.id)) "/impact" } {
                p.muted { "Asking Memory…" }
            }
        }
    }
}

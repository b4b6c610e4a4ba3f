//! The inside of one file's box, which the script asks for when it is needed.

use gate_app::changes::{ChangedFile, Discussion, FileDiff, Side};
use gate_schema::{ChangeKind, Error, Result, RunId};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{comments, size, table::Table};
use crate::{Reply, Visit, ui};

/// Of one part of a long diff.
const LINES: usize = 2000;
const IMAGE_EXTENSIONS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

fn subject(visit: &Visit) -> Result<(RunId, Value)> {
    let (run, file) = (visit.parameter("runId")?, visit.parameter::<String>("fileId")?);
    Ok((run, json!({ "runId": run, "file": file, "from": visit.query("from") })))
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let (run, mut input) = subject(visit)?;
    let spans = |name| visit.query(name).map_or(Vec::new(), |list| list.split(',').collect());
    let start = visit.query_as::<usize>("start").unwrap_or(0);
    (input["show"], input["showOld"]) = (spans("show").into(), spans("showOld").into());
    (input["cursor"], input["limit"]) = (start.to_string().into(), LINES.into());
    (input["ignoreWhitespace"], input["withText"]) =
        (visit.query("w").is_some().into(), true.into());
    let diff: FileDiff = visit.call("change_file", input)?;
    let discussion: Discussion = visit.call("comment_list", json!({ "runId": run }))?;
    let all = comments::on_file(&discussion, &diff.file);
    let placed =
        all.iter().filter_map(|comment| Some((comment.side(diff.from, diff.to)?, comment)));
    let placed: Vec<_> = placed.collect();
    Ok(Reply::Html(html! {
        @if placed.len() < all.len() {
            div.earlier-comments {
                @for comment in all.iter().filter(|it| it.side(diff.from, diff.to).is_none()) { (comment.card(run, None)) }
            }
        }
        @if diff.file.change.binary {
            (binary(visit, &diff))
        } @else if diff.total_lines == 0 {
            p.file-note { (why_empty(&diff.file)) }
        } @else {
            @if start > 0 { (parts(start, diff.total_lines)) }
            (Table::new(run, &diff, visit.query("split").is_some(), &placed).render())
            (parts(start, diff.total_lines))
        }
    }))
}

fn why_empty(file: &ChangedFile) -> &'static str {
    match (file.old, file.new) {
        (Some(old), Some(new)) if old.object != new.object => "Only white space changed.",
        (Some(_), Some(_)) if file.change.kind == ChangeKind::Renamed => {
            "Renamed, with no other change."
        }
        (Some(_), Some(_)) => "Only its mode changed.",
        _ => "An empty file.",
    }
}

fn parts(start: usize, total: usize) -> Markup {
    let (end, number) = (total.min(start.saturating_add(LINES)), |n: usize| ui::number(n as u64));
    html! {
        @if total > LINES {
            p.file-note {
                "Lines " (number(end.min(start.saturating_add(1)))) " to " (number(end)) " of " (number(total)) " in this diff."
                @if start > 0 { button.button.small type="button" data-start=(start.saturating_sub(LINES)) { "Previous part" } }
                @if end < total { button.button.small type="button" data-start=(end) { "Next part" } }
            }
        }
    }
}

fn binary(visit: &Visit, diff: &FileDiff) -> Markup {
    let path = diff.file.change.path.to_string().to_ascii_lowercase();
    let may_be_image = IMAGE_EXTENSIONS.iter().any(|extension| path.ends_with(extension));
    let sides = [(Side::Old, "Before", diff.file.old), (Side::New, "After", diff.file.new)];
    let is_image = |side| {
        let found = visit.project_id().and_then(|id| visit.engine().changed_image(id, diff, side));
        matches!(found, Ok(Some(_)))
    };
    html! {
        div.versions {
            @for (side, label, version) in sides { @if let Some(version) = version {
                figure {
                    @if may_be_image && is_image(side) {
                        img src={ (visit.request.path) "/" (side) "?from=" (diff.from) } alt={ (label) " the change" };
                    }
                    figcaption { (label) ": " (size(version.bytes)) ", binary" }
                }
            } }
        }
    }
}

pub fn image(visit: &Visit) -> Result<Reply> {
    let (diff, side): (FileDiff, String) =
        (visit.call("change_file", subject(visit)?.1)?, visit.parameter("side")?);
    let missing = || Error::not_found("image", &diff.file.change.path);
    let side = Side::from_word(&side).ok_or_else(missing)?;
    let (media, bytes) =
        visit.engine().changed_image(visit.project_id()?, &diff, side)?.ok_or_else(missing)?;
    Ok(Reply::File { media_type: media.as_str(), bytes })
}

//! Knowledge, for people.

use gate_app::knowledge::{
    Author, Origin,
    brief::Brief,
    read::MemoriesListed,
    recall::Recalled,
    save::RememberReply,
    views::{Citation, DocSummary, DocView, MemoryHit, MemoryProposal, MemoryView},
};
use gate_schema::{Timestamp, events::ProposedChange, some_of};

use crate::{
    out::{self, Line, bold, cyan, dim, green, say, spans, yellow},
    report::{self, short},
};

fn by(by: &Author) -> String {
    match by.origin {
        Origin::Person => by.author.clone(),
        Origin::Agent => format!("an agent ({})", by.author),
    }
}

fn day(time: Timestamp) -> String {
    format!("{:.10}", time.to_string())
}

pub fn size(memories: usize, docs: usize) -> String {
    let noun = if memories == 1 { "memory" } else { "memories" };
    format!("{memories} {noun} and {}", out::count(docs, "doc"))
}

fn cited(source_ref: Option<&String>, citation: Citation) -> Line {
    match (source_ref, citation) {
        (None, _) => Line::default(),
        (Some(code), Citation::Changed | Citation::Gone) => yellow(format!("{code} ({citation})")),
        (Some(code), Citation::Same | Citation::Unchecked) => dim(format!("{code} ({citation})")),
    }
}

pub fn listed(listed: &MemoriesListed, is_filtered: bool) {
    let rows = listed.memories.iter().map(|it| {
        let kind = if it.pinned { format!("{}, pinned", it.kind) } else { it.kind.to_string() };
        let is_stale = matches!(it.citation, Citation::Changed | Citation::Gone);
        vec![
            cyan(it.r#ref),
            dim(kind),
            spans![&it.text, " ", cited(it.source_ref.as_ref().filter(|_| is_stale), it.citation)],
        ]
    });
    out::print(&out::table("", rows));
    match listed.next_offset {
        _ if listed.total == 0 && is_filtered => {
            say!["No memory fits those options."];
            out::next("gate knowledge", "list the project's active ones");
        }
        _ if listed.total == 0 => {
            say!["This project has no active memory. Agents save them as they work."];
            out::next("gate knowledge add TEXT", "save one yourself");
        }
        Some(next) => say![dim(format!("{} more, from `--offset {next}`.", listed.total - next))],
        None => out::next("gate knowledge recall QUESTION", "ask as an agent would"),
    }
}

pub fn memory(memory: &MemoryView) {
    out::print(&memory_lines(memory));
}

pub fn memory_lines(it: &MemoryView) -> Vec<Line> {
    let marks = [(it.pinned, ", pinned"), (it.global, ", for every project")];
    let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
    let (evidence, history) = (&it.evidence, &it.history);
    let text = |text: Option<String>| Line::from(text.unwrap_or_default());
    let facts = [
        ("Reason", text(it.reason.clone())),
        ("Rejected", it.rejected.join("; ").into()),
        ("Keywords", it.keywords.join(", ").into()),
        ("Subject", text(it.subject.clone())),
        ("Code", cited(it.source_ref.as_ref(), it.citation)),
        ("Saved", format!("{} by {}", day(it.since), by(&it.by)).into()),
        ("Accepted by", text(it.accepted_by.clone())),
        (
            "Evidence",
            format!(
                "confirmed {}, cited {}, contradicted {}",
                evidence.confirmed, evidence.cited, evidence.contradicted
            )
            .into(),
        ),
        ("Replaced", some_of(&history.replaced).into()),
        ("Until", text(it.until.map(day))),
        ("Replaced by", text(history.replaced_by.map(|heir| heir.to_string()))),
        ("Because", text(history.retired_because.clone())),
    ];
    let facts = facts
        .into_iter()
        .filter(|(_, value)| value.width() > 0)
        .map(|(name, value)| vec![dim(name), value]);
    let head = [
        spans![cyan(it.r#ref), dim(format!("  {}, {}{marks}", it.kind, it.status))],
        bold(&it.text),
    ];
    head.into_iter().chain(out::table("  ", facts)).collect()
}

pub fn remembered(reply: &RememberReply) {
    match (&reply.memory, &reply.declined) {
        (Some(memory), _) if reply.reinforced => {
            say![cyan(memory.r#ref), " says that already, and is reinforced."]
        }
        (Some(memory), _) => {
            say![green("Saved "), cyan(memory.r#ref), format!(", a {}.", memory.kind)]
        }
        (None, Some(declined)) => {
            let fix = out::prose(&with_flags(&declined.fix));
            out::note(&[spans![yellow("Not saved: "), &declined.cause], fix])
        }
        (None, None) => {}
    }
    reply.warning.iter().for_each(|warning| out::note(&[report::warning(&with_flags(warning))]));
    if let Some(memory) = &reply.memory {
        out::next(&format!("gate knowledge show {}", memory.r#ref), "see it in full");
    }
}

/// The advice of `remember` names the tool's fields, where a person types flags.
fn with_flags(advice: &str) -> String {
    const FLAGS: [(&str, &str); 6] = [
        ("`reason`", "`--reason`"),
        ("`rejected`", "`--rejected`"),
        ("`subject`", "`--subject`"),
        ("`source_ref`", "`--source`"),
        ("`replaces`", "`--replaces`"),
        ("`global: true`", "`--global`"),
    ];
    FLAGS.into_iter().fold(advice.to_owned(), |text, (field, flag)| text.replace(field, flag))
}

fn hit_lines(hit: &MemoryHit) -> Vec<Line> {
    let marks = &hit.marks;
    let notes = [
        Some(format!("{} by {}, {}", hit.kind, by(&hit.by), day(hit.since))),
        hit.until.map(|until| format!("until {}", day(until))),
        marks.weak.then(|| "a weak match".to_owned()),
        marks.global.then(|| "for every project".to_owned()),
        marks.project_id.map(|project| format!("in project {project}")),
        marks.workspace.as_ref().map(|name| format!("shared in {name}")),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let code = cited(hit.source_ref.as_ref(), hit.citation.unwrap_or(Citation::Unchecked));
    let reason = hit.reason.as_ref().map(|reason| spans!["            ", reason]);
    let head = [spans![cyan(hit.r#ref), "  ", bold(&hit.text)]].into_iter();
    head.chain(reason).chain([spans!["            ", dim(notes), " ", code]]).collect()
}

pub fn recalled(recalled: &Recalled) {
    recalled.brief.iter().for_each(brief);
    for note in &recalled.handoffs {
        say![yellow(format!("A note from {}:", by(&note.by)))];
        out::print(&report::paragraphs("  ", &note.note));
    }
    out::print(&Vec::from_iter(recalled.hits.iter().flat_map(hit_lines)));
    recalled.message.iter().for_each(|message| say![message]);
    for doc in &recalled.docs {
        let shared = doc
            .marks
            .workspace
            .as_ref()
            .map(|name| format!(", shared in {name}"))
            .unwrap_or_default();
        say![
            cyan(doc.id),
            "  ",
            bold(&doc.title),
            dim(format!("  {}{shared}  {}", doc.doc_type, doc.heading))
        ];
        doc.excerpt.iter().for_each(|excerpt| say!["            ", excerpt]);
    }
    recalled.warnings.iter().for_each(|warning| out::note(&[report::warning(warning)]));
}

fn brief(brief: &Brief) {
    say![bold(format!("Branch {}", brief.branch))];
    let gates = brief.open_gates.iter().map(|it| {
        format!(
            "{} ({})",
            it.title,
            if it.check_failed { "its check failed" } else { it.status.as_str() }
        )
    });
    let comments = brief.review_comments.iter().map(|it| {
        format!(
            "{}{}: {}",
            it.reviewer,
            it.at.as_ref().map(|at| format!(", at {at}")).unwrap_or_default(),
            it.text
        )
    });
    let sections: [(&str, Vec<String>); 8] = [
        ("Goal", Vec::from_iter(brief.goal.clone())),
        ("Step", Vec::from_iter(brief.step.clone())),
        ("Open", brief.open_items.clone()),
        ("Gates", gates.collect()),
        ("Review", comments.collect()),
        (
            "Sessions",
            brief
                .sessions
                .iter()
                .map(|it| format!("{}, {}: {}", day(it.logged_at), by(&it.by), it.summary))
                .collect(),
        ),
        ("Commits", brief.commits.clone()),
        ("Memories", brief.memories.iter().map(|it| format!("{} {}", it.r#ref, it.text)).collect()),
    ];
    let rows = sections.into_iter().flat_map(|(name, lines)| {
        lines
            .into_iter()
            .enumerate()
            .map(move |(at, line)| vec![dim(if at == 0 { name } else { " " }), line.into()])
    });
    out::print(&out::table("  ", rows));
    say![];
}

pub fn docs(docs: &[DocSummary]) {
    let row = |it: &DocSummary| {
        vec![
            cyan(it.id),
            dim(it.doc_type),
            dim(it.branch.as_deref().unwrap_or("")),
            it.title.as_str().into(),
        ]
    };
    out::print(&out::table("", docs.iter().map(row)));
    match docs.first() {
        Some(doc) => out::next(&format!("gate knowledge show {}", doc.id), "read one"),
        None => say!["There is no doc. Agents offer to save plans, designs and reports."],
    }
}

pub fn doc(DocView { summary: doc, markdown }: &DocView) {
    let shared =
        doc.workspace.as_ref().map(|name| format!(", shared in {name}")).unwrap_or_default();
    let archived = if doc.archived { ", archived" } else { "" };
    say![
        bold(&doc.title),
        dim(format!(
            "  {} by {}, {}{shared}{archived}",
            doc.doc_type,
            by(&doc.by),
            day(doc.updated_at)
        ))
    ];
    say![];
    out::print(&Vec::from_iter(markdown.lines().map(Line::from)));
}

pub fn proposals(waiting: &[MemoryProposal]) {
    for proposal in waiting {
        out::print(&proposal_lines(proposal));
        say![];
    }
    match waiting.first() {
        Some(first) => out::next(
            &format!("gate knowledge accept {}", short(first.id)),
            "or: gate knowledge decline ID",
        ),
        None => say!["No proposal waits."],
    }
}

pub fn proposal_lines(it: &MemoryProposal) -> Vec<Line> {
    let ends = !matches!(it.action, ProposedChange::Lesson | ProposedChange::Skill);
    let mut lines = vec![spans![
        yellow(short(it.id)),
        "  ",
        bold(it.action),
        dim(format!("  by {}", by(&it.by)))
    ]];
    lines.extend(
        it.memories.iter().map(|old| {
            spans![if ends { "  - " } else { "  from " }, cyan(old.r#ref), " ", &old.text]
        }),
    );
    lines.extend(
        it.title
            .iter()
            .chain(&it.text)
            .flat_map(|text| text.lines())
            .map(|line| green(format!("  + {line}"))),
    );
    let notes = [
        ("Reason", it.reason.clone().unwrap_or_default()),
        ("Rejected", it.rejected.join("; ")),
        ("Keywords", it.keywords.join(", ")),
    ];
    lines.extend(
        notes
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| dim(format!("  {name}: {text}"))),
    );
    lines
}

//! Knowledge to and from Markdown.

use std::path::Path;

use gate_app::knowledge::{
    curate::{IMPORT_BATCH, MemoriesImported},
    docs::DocSaved,
    markdown,
    views::{DocSummary, DocView},
};
use gate_files::{Draft, Mode};
use gate_schema::{Error, ErrorCode, Result, some_of};
use serde_json::{Value, json};

use crate::{
    commands::{input, lookup},
    context::Context,
    out::{self, say},
    report,
};

pub fn export(context: &Context, file: Option<&Path>) -> Result<()> {
    let text = context.engine()?.export_knowledge(context.project()?)?;
    let Some(file) = file.filter(|file| *file != "-") else {
        context.show(&json!({ "markdown": text }), |_| out::raw(text.as_bytes()));
        return Ok(());
    };
    Draft::of(file, &text, Mode::Usual).and_then(Draft::create).map_err(|error| {
        let code =
            if file.exists() { ErrorCode::AlreadyExists } else { ErrorCode::StoreUnavailable };
        Error::new(code, format!("{} cannot be made: {error}.", file.display()))
            .hint("Name a new file, in a folder that exists.")
    })?;
    let path = file.display().to_string();
    context.show(&json!({ "path": path }), |_| {
        say!["Wrote ", &path, "."];
        out::next(
            &format!("gate knowledge import {}", out::quoted(&path)),
            "after editing it, or in another project",
        );
    });
    Ok(())
}

pub fn import(context: &Context, file: &Path) -> Result<()> {
    context.project()?;
    let parsed = markdown::parse(&input::text(file)?)?;
    if parsed.memories.is_empty() && parsed.docs.is_empty() {
        return Err(Error::invalid(
            "",
            format!("{} has no list, and so no memory.", file.display()),
        )
        .hint("Put each memory on a line that starts with `- `."));
    }
    let size = super::print::size(parsed.memories.len(), parsed.docs.len());
    let caller = context.reviewer(
        &[format!("{} has {size}.", file.display()).into()],
        "Save them as your own word?",
    )?;
    let mut total = MemoriesImported::default();
    let spinner = out::Activity::spinner("Importing");
    for batch in parsed.memories.chunks(IMPORT_BATCH) {
        let done: MemoriesImported =
            context.call_as(&caller, "knowledge_import", json!({ "memories": batch }))?;
        total.added += done.added;
        total.corrected += done.corrected;
        total.known += done.known;
    }
    let (kept, mut docs) = (lookup::all(context, "doc_list", json!({}))?, 0);
    for doc in parsed.docs {
        if !is_among(context, &kept, &doc)? {
            context.call_as::<DocSaved>(&caller, "create_doc", doc)?;
            docs += 1;
        }
    }
    drop(spinner);
    if let Err(error) = super::model::read_memories(context) {
        out::note(&[report::warning(&format!("{error} {}", error.hint))]);
    }
    let MemoriesImported { added, corrected, known } = total;
    let reply = json!({ "added": added, "corrected": corrected, "known": known, "docs": docs, "ignoredLines": parsed.ignored });
    context.show(&reply, |_| {
        say![format!(
            "Added {added}, corrected {corrected}, and had {known} already. Saved {}.",
            out::count(docs, "doc")
        )];
        if !parsed.ignored.is_empty() {
            out::note(&[report::warning(&format!(
                "These lines are in no list, and were left out: {}.",
                some_of(&parsed.ignored)
            ))]);
        }
        out::next("gate knowledge", "see them");
    });
    Ok(())
}

fn is_among(context: &Context, kept: &[DocSummary], doc: &Value) -> Result<bool> {
    for namesake in
        kept.iter().filter(|it| doc["title"] == it.title && doc["doc_type"] == it.doc_type.as_str())
    {
        if doc["markdown"]
            == context.call::<DocView>("get_doc", json!({ "id": namesake.id }))?.markdown
        {
            return Ok(true);
        }
    }
    Ok(false)
}

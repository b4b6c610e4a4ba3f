//! `gate knowledge`.

mod model;
mod print;
mod share;
mod transfer;

use std::{path::PathBuf, process::ExitCode};

use gate_app::knowledge::{
    curate::MemoryProposals,
    read::{MemoriesFound, MemoriesListed},
    recall::RecallScope,
    save::RememberReply,
    views::{DocSummary, MemoryProposal, MemoryView},
};
use gate_schema::{Error, Result, events::*};
use serde_json::json;

use super::{input, lookup};
use crate::{
    context::Context,
    out::{self, say},
};

#[derive(clap::Args)]
pub struct Knowledge {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the memories, newest first [default]
    List(List),
    /// Ask as an agent would; with no question, show this branch's brief
    #[command(alias = "search")]
    Recall(Recall),
    /// Show a memory or a doc in full
    Show {
        /// `m:…` or `d:…`
        id: String,
    },
    /// Save a memory, or correct one with `--replaces`
    #[command(alias = "remember")]
    Add(Add),
    /// Put a memory in every brief, and out of agents' reach
    Pin { r#ref: MemoryRef },
    /// Undo that
    Unpin { r#ref: MemoryRef },
    /// Take a memory or a doc out of recall; its history stays
    Retire {
        /// `m:…` or `d:…`
        id: String,
        /// Why, for a memory
        #[arg(long)]
        reason: Option<String>,
    },
    /// List the docs
    Docs,
    /// List the changes that agents have proposed
    Proposals,
    /// Carry out a proposal
    Accept {
        /// The start of its id
        id: String,
        /// Save the new claim, and keep the one that it would replace
        #[arg(long)]
        keep_both: bool,
    },
    /// Turn a proposal down
    Decline {
        /// The start of its id
        id: String,
    },
    /// Write the memories and docs as Markdown
    Export {
        /// A new file [default: stdout]
        file: Option<PathBuf>,
    },
    /// Save the memories and docs of a Markdown file as your own
    Import {
        /// `-` is stdin
        file: PathBuf,
    },
    /// Add or remove the model that lets recall match meaning as well as words
    Model(model::Model),
    /// Write chosen knowledge as a signed file, for others to read
    Publish(share::Publish),
    /// Add, list and remove the places where others publish
    #[command(alias = "workspaces")]
    Workspace(share::Workspace),
}

#[derive(clap::Args, Default)]
struct List {
    #[arg(long, value_parser = input::one_of(MemoryKind::ALL, MemoryKind::as_str))]
    kind: Option<MemoryKind>,
    #[arg(long)]
    pinned: bool,
    /// Those that were replaced or retired
    #[arg(long)]
    superseded: bool,
    /// Those for every project
    #[arg(long)]
    global: bool,
    /// How many to show, up to 1000 [default: 100]
    #[arg(long)]
    limit: Option<u64>,
    /// How many to skip
    #[arg(long)]
    offset: Option<u64>,
}

#[derive(clap::Args)]
struct Recall {
    question: Vec<String>,
    #[arg(long, value_parser = input::one_of(RecallScope::ALL, RecallScope::as_str))]
    scope: Option<RecallScope>,
    /// What was believed at the end of this day
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
    /// Search the docs
    #[arg(long)]
    docs: bool,
}

#[derive(clap::Args)]
struct Add {
    /// The claim, or `-` to read it from stdin
    #[arg(required = true)]
    text: Vec<String>,
    #[arg(long, value_parser = input::one_of(MemoryKind::ALL, MemoryKind::as_str))]
    kind: Option<MemoryKind>,
    /// Why; a decision needs it
    #[arg(long)]
    reason: Option<String>,
    /// An option that was turned down; repeat it for several
    #[arg(long, value_name = "OPTION")]
    rejected: Vec<String>,
    /// Other words to find it by, with commas between
    #[arg(long, value_delimiter = ',')]
    keywords: Vec<String>,
    /// A slot such as `ui.theme`, whose earlier value this retires
    #[arg(long)]
    subject: Option<String>,
    /// The code that it rests on: PATH, PATH:FIRST-LAST or PATH:SYMBOL
    #[arg(long, value_name = "REF")]
    source: Option<String>,
    /// A memory that this corrects
    #[arg(long, value_name = "REF")]
    replaces: Vec<MemoryRef>,
    /// For every project
    #[arg(long)]
    global: bool,
}

impl Knowledge {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self.action.unwrap_or(Action::List(List::default())) {
            Action::List(which) => list(context, &which)?,
            Action::Recall(asked) => recall(context, asked)?,
            Action::Show { id } if is_doc(&id) => {
                context.show(&context.call("get_doc", json!({ "id": id }))?, print::doc)
            }
            Action::Show { id } => context.show(&memory(context, &id)?, print::memory),
            Action::Add(new) => return add(context, new),
            Action::Pin { r#ref } => {
                change(context, "knowledge_pin", r#ref, json!({ "pinned": true }), "Pin it?")?
            }
            Action::Unpin { r#ref } => {
                change(context, "knowledge_pin", r#ref, json!({ "pinned": false }), "Unpin it?")?
            }
            Action::Retire { id, reason: Some(_) } if is_doc(&id) => {
                return Err(Error::invalid("", "A doc is archived without a reason.")
                    .hint("Leave out `--reason`, which is for memories."));
            }
            Action::Retire { id, .. } if is_doc(&id) => {
                let doc: DocSummary = context.call("doc_archive", json!({ "id": id }))?;
                context.show(&doc, |doc| say!["Archived ", &doc.title, "."]);
            }
            Action::Retire { id, reason } => {
                let named = memory(context, &id)?.r#ref;
                change(
                    context,
                    "knowledge_retire",
                    named,
                    json!({ "reason": reason }),
                    "Retire it?",
                )?;
            }
            Action::Docs => context.show(
                &lookup::Listed { items: lookup::all(context, "doc_list", json!({}))? },
                |it| print::docs(&it.items),
            ),
            Action::Proposals => {
                context.show(&proposals(context)?, |waiting| print::proposals(&waiting.items))
            }
            Action::Accept { id, keep_both: true } => {
                decide(context, &id, ProposalOutcome::KeptBoth)?
            }
            Action::Accept { id, keep_both: false } => {
                decide(context, &id, ProposalOutcome::Accepted)?
            }
            Action::Decline { id } => decide(context, &id, ProposalOutcome::Declined)?,
            Action::Export { file } => transfer::export(context, file.as_deref())?,
            Action::Import { file } => transfer::import(context, &file)?,
            Action::Model(command) => return command.run(context),
            Action::Publish(command) => command.run(context)?,
            Action::Workspace(command) => return command.run(context),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn is_doc(id: &str) -> bool {
    id.starts_with("d:")
}

fn list(context: &Context, which: &List) -> Result<()> {
    let input = json!({
        "kind": which.kind, "pinned": which.pinned, "global": which.global, "limit": which.limit,
        "offset": which.offset, "status": which.superseded.then_some("superseded"), "newest_first": true,
    });
    let is_filtered = which.kind.is_some() || which.pinned || which.superseded || which.global;
    let listed: MemoriesListed = context.call("list_memories", input)?;
    context.show(&listed, |it| print::listed(it, is_filtered));
    Ok(())
}

fn recall(context: &Context, asked: Recall) -> Result<()> {
    let input = json!({
        "query": asked.question.join(" "), "scope": asked.scope, "as_of": asked.as_of,
        "kind": asked.docs.then_some("docs"),
    });
    context.show(&context.call("recall", input)?, print::recalled);
    Ok(())
}

fn memory(context: &Context, named: &str) -> Result<MemoryView> {
    let mut found: MemoriesFound = context.call("get_memory", json!({ "refs": [named] }))?;
    found
        .memories
        .pop()
        .ok_or_else(|| lookup::listed_by("gate knowledge", Error::not_found("memory", named)))
}

/// It is a person's word only if one is there to confirm it, or gives their token.
fn add(context: &Context, new: Add) -> Result<ExitCode> {
    context.project()?;
    let text = input::words(&new.text)?;
    let caller = match context.asks() {
        true => context.reviewer(&[text.as_str().into()], "Save it as your own word?")?,
        false => context.caller()?,
    };
    let input = json!({
        "text": text, "kind": new.kind, "reason": new.reason, "rejected": new.rejected, "keywords": new.keywords,
        "subject": new.subject, "source_ref": new.source, "replaces": new.replaces, "global": new.global,
    });
    let reply: RememberReply = context.call_as(&caller, "remember", input)?;
    context.show(&reply, print::remembered);
    Ok(if reply.saved { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn change(
    context: &Context,
    operation: &str,
    named: MemoryRef,
    mut input: serde_json::Value,
    question: &str,
) -> Result<()> {
    let shown = print::memory_lines(&memory(context, &named.to_string())?);
    input["ref"] = json!(named);
    context.show(
        &context.call_as(&context.reviewer(&shown, question)?, operation, input)?,
        print::memory,
    );
    Ok(())
}

fn proposals(context: &Context) -> Result<MemoryProposals> {
    context.call("knowledge_proposal_list", json!({}))
}

fn decide(context: &Context, id: &str, outcome: ProposalOutcome) -> Result<()> {
    let found =
        lookup::named(proposals(context)?.items, "proposal", id, |it| (it.id.to_string(), ""));
    let proposal = found.map_err(|error| lookup::listed_by("gate knowledge proposals", error))?;
    let (question, done) = match outcome {
        ProposalOutcome::Accepted => ("Accept it?", "Accepted."),
        ProposalOutcome::Declined => ("Decline it?", "Declined."),
        ProposalOutcome::KeptBoth => ("Keep both?", "Both are kept."),
    };
    let caller = context.reviewer(&print::proposal_lines(&proposal), question)?;
    let input = json!({ "id": proposal.id, "outcome": outcome });
    context.show(
        &context.call_as::<MemoryProposal>(&caller, "knowledge_proposal_decide", input)?,
        |_| {
            say![done];
            out::next("gate knowledge", "see what holds now");
        },
    );
    Ok(())
}

//! `gate note`.

use std::process::ExitCode;

use gate_app::views::NoteView;
use gate_schema::{NoteId, Result};
use serde_json::json;

use super::{input, lookup};
use crate::{
    context::Context,
    out::{self, bold, cyan, dim, say},
    report,
};

#[derive(clap::Args)]
pub struct Note {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the notes, newest first [default]
    List {
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
    },
    /// Leave a note
    #[command(alias = "create")]
    Add {
        /// Its text, or `-` to read that from stdin
        #[arg(required = true)]
        text: Vec<String>,
        /// Repeat it for several tags
        #[arg(long = "tag", value_name = "TAG")]
        tags: Vec<String>,
    },
    /// Show a note
    Show { id: NoteId },
}

impl Note {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (operation, input) = match self.action.unwrap_or(Action::List { tag: None }) {
            Action::List { tag } => return list(context, tag),
            Action::Add { text, tags } => {
                ("note_create", json!({ "body": input::words(&text)?, "tags": tags }))
            }
            Action::Show { id } => ("note_get", json!({ "noteId": id })),
        };
        context.show(&context.call(operation, input)?, |note| {
            print(note);
            out::next("gate note", "see them all");
        });
        Ok(ExitCode::SUCCESS)
    }
}

fn list(context: &Context, tag: Option<String>) -> Result<ExitCode> {
    let items: Vec<NoteView> = lookup::all(context, "note_list", json!({ "tag": tag }))?;
    context.show(&lookup::Listed { items }, |listed| {
        listed.items.iter().for_each(print);
        if listed.items.is_empty() {
            say![if tag.is_some() { "No note has that tag." } else { "There is no note yet." }];
        }
        out::next("gate note add TEXT", "leave one");
    });
    Ok(ExitCode::SUCCESS)
}

fn print(note: &NoteView) {
    let tags = report::listed(note.tags.iter().map(|tag| tag.name.clone()));
    say![
        bold(note.id),
        dim(format!("  {:.10}  {}  ", note.created_at.to_string(), note.author)),
        cyan(tags)
    ];
    out::print(&report::paragraphs("  ", &note.body));
}

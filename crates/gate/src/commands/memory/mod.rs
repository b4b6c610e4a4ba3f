//! `gate memory`.

mod print;

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use gate_schema::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::steps;
use crate::{context::Context, out};

#[derive(clap::Subcommand)]
pub enum Memory {
    /// Show which commit is indexed, and what the index holds
    Status,
    /// Index the commit at HEAD
    Refresh {
        /// Read every file again
        #[arg(long)]
        force: bool,
    },
    /// Find files and symbols from a name or a description
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long = "type", value_parser = ["directory", "file", "symbol"])]
        node_type: Option<String>,
        #[arg(long)]
        limit: Option<u64>,
    },
    /// List what a file, folder or symbol is connected to
    Neighbors {
        /// A path, a symbol's name, Type.member, FILE:LINE or an id
        node: String,
        #[arg(long)]
        depth: Option<u64>,
        #[command(flatten)]
        edges: Edges,
        #[command(flatten)]
        page: Page,
    },
    /// List what a change would affect, and the tests to run
    Impact {
        /// A path, a symbol's name or a description
        #[arg(required_unless_present = "step", conflicts_with = "step")]
        words: Vec<String>,
        /// Take the change from a step's latest run, or from a run by its id
        #[arg(long, visible_alias = "run", value_name = "STEP")]
        step: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Describe a file or symbol, and how it matches some words
    Explain { node: String, words: Vec<String> },
    /// List the most connected files and symbols
    GodNodes {
        #[arg(long)]
        limit: Option<u64>,
        #[command(flatten)]
        edges: Edges,
    },
    /// List the groups of files that depend mostly on each other
    Communities {
        #[arg(long)]
        limit: Option<u64>,
        /// How many members to show of each
        #[arg(long)]
        members: Option<u64>,
        #[command(flatten)]
        edges: Edges,
    },
    /// Find a shortest path between two files, folders or symbols
    Path {
        from: String,
        to: String,
        #[arg(long)]
        max_hops: Option<u64>,
        #[command(flatten)]
        edges: Edges,
    },
    /// Answer a question about the code with cited statements, and no model
    Query {
        #[arg(required = true)]
        words: Vec<String>,
        /// In tokens
        #[arg(long)]
        budget: Option<u64>,
    },
    /// Compile what an agent should read for a goal
    Context {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, value_parser = ["context", "planning", "execution"], default_value = "context")]
        kind: String,
        /// In tokens
        #[arg(long)]
        budget: Option<u64>,
    },
}

#[derive(clap::Args)]
pub struct Edges {
    /// The types of edge to follow, separated by commas
    #[arg(long, value_name = "TYPES", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["contains", "imports", "references"]))]
    edges: Vec<String>,
}

impl Edges {
    fn types(&self) -> Value {
        self.edges.iter().map(|word| word.to_uppercase()).collect()
    }
}

#[derive(clap::Args)]
pub struct Page {
    /// The most items in each list
    #[arg(long)]
    limit: Option<u64>,
    /// Go on from where an earlier page ended
    #[arg(long)]
    cursor: Option<String>,
}

impl Memory {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Status => ask(context, "memory_status", json!({}), print::status),
            Self::Refresh { force } => {
                let reply =
                    context.call_slowly("Indexing", "memory_refresh", json!({ "force": force }))?;
                show(context, reply, print::refresh)
            }
            Self::Search { words, node_type, limit } => {
                let input = json!({ "query": words.join(" "), "type": node_type, "limit": limit });
                ask(context, "memory_search", input, print::search)
            }
            Self::Neighbors { node, depth, edges, page: Page { limit, cursor } } => {
                let input = json!({
                    "nodeId": node, "depth": depth, "edgeTypes": edges.types(), "limit": limit, "cursor": cursor,
                });
                ask(context, "memory_neighbors", input, print::neighbors)
            }
            Self::Impact { words, step, page: Page { limit, cursor } } => {
                let mut input = json!({ "limit": limit, "cursor": cursor });
                match step {
                    Some(step) => input["runId"] = json!(only_run(context, &step)?),
                    None => input["query"] = json!(words.join(" ")),
                }
                ask(context, "memory_impact", input, print::impact)
            }
            Self::Explain { node, words } => {
                let query = (!words.is_empty()).then(|| words.join(" "));
                ask(
                    context,
                    "memory_explain",
                    json!({ "nodeId": node, "query": query }),
                    print::explain,
                )
            }
            Self::GodNodes { limit, edges } => {
                let input = json!({ "limit": limit, "edgeTypes": edges.types() });
                ask(context, "memory_god_nodes", input, print::god_nodes)
            }
            Self::Communities { limit, members, edges } => {
                let input =
                    json!({ "limit": limit, "members": members, "edgeTypes": edges.types() });
                ask(context, "memory_communities", input, print::communities)
            }
            Self::Path { from, to, max_hops, edges } => {
                let input = json!({ "fromNodeId": from, "toNodeId": to, "maxHops": max_hops, "edgeTypes": edges.types() });
                ask(context, "memory_path", input, print::path)
            }
            Self::Query { words, budget } => ask(
                context,
                "memory_query",
                json!({ "question": words.join(" "), "budget": budget }),
                print::answer,
            ),
            Self::Context { words, kind, budget } => {
                let input = json!({ "goal": words.join(" "), "kind": kind, "tokenBudget": budget });
                ask(context, "memory_context", input, print::capsule)
            }
        }
    }
}

fn only_run(context: &Context, name: &str) -> Result<gate_schema::RunId> {
    match &steps::runs_named(context, &steps::status(context)?, name)?[..] {
        [run] => Ok(run.id),
        several => {
            Err(Error::invalid("step", format!("{name} has several attempts")).hint(format!(
                "Name one by its id: {}.",
                steps::attempts(&several.iter().collect::<Vec<_>>())
            )))
        }
    }
}

fn ask<T: DeserializeOwned>(
    context: &Context,
    operation: &str,
    mut input: Value,
    print: fn(&T),
) -> Result<ExitCode> {
    if let Some(fields) = input.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    show(context, context.call(operation, input)?, print)
}

fn show<T: DeserializeOwned>(context: &Context, reply: Value, print: fn(&T)) -> Result<ExitCode> {
    match context.json {
        true => out::json(&reply),
        false => print(&serde_json::from_value(reply).map_err(Error::internal)?),
    }
    Ok(ExitCode::SUCCESS)
}

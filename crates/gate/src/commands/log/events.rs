//! `gate log`.

use std::{ops::ControlFlow, process::ExitCode, time::Duration};

use gate_app::{
    Engine, Explain,
    audit::{Filter, History, narrate},
    views::EventView,
};
use gate_log::StoredEvent;
use gate_log_core::{ChainId, Rows};
use gate_schema::{Error, Event, NodeId, ProjectId, Result, RunId, Timestamp};

use super::{moment, place, told_line};
use crate::{
    context::Context,
    out::{self, Line, cyan, spans},
};

#[derive(clap::Args)]
pub struct Log {
    /// Only this type, or those that start with it, such as agent.run; may be repeated
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Only events about this step, or this milestone and its steps
    #[arg(long, value_name = "KEY")]
    step: Option<String>,
    /// Only events about the run whose id starts with this
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Only events by this actor: human, mcp, provider, system, a reviewer's name or an actor's id
    #[arg(long)]
    actor: Option<String>,
    /// From this time: RFC 3339, a local date and time, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment::time)]
    since: Option<Timestamp>,
    /// Up to this time
    #[arg(long, value_name = "TIME", value_parser = moment::time, conflicts_with = "follow")]
    until: Option<Timestamp>,
    /// Start after this sequence; with --all, after this id
    #[arg(long, value_name = "N", default_value_t = 0)]
    after: u64,
    /// Start at the last N events that match
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    /// Stop after showing N events
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Keep showing events as they are recorded
    #[arg(long, short)]
    follow: bool,
    /// The installation's events: tokens, and which projects are here
    #[arg(long, conflicts_with_all = ["all", "step", "run", "project"])]
    installation: bool,
    /// The events of every project and of the installation
    #[arg(long, conflicts_with_all = ["step", "run", "project"])]
    all: bool,
}

enum Shown {
    Json(serde_json::Value),
    Words(Line),
}

impl Log {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let engine = super::existing_engine(context)?;
        let (types, actor) = (self.types.clone(), self.actor.clone());
        let mut filter =
            Filter { types, actor, since: self.since, until: self.until, ..Filter::default() };
        let mut chain = self.installation.then_some(ChainId::INSTALLATION);
        if !self.all && !self.installation {
            let project = super::project(context)?;
            chain = Some(project.chain());
            filter.nodes = self
                .step
                .as_ref()
                .map_or(Ok(Vec::new()), |key| nodes_named(engine, project, key))?;
            filter.run = self.run.as_ref().map(|id| run_named(engine, project, id)).transpose()?;
        }

        let mut watcher = engine.log().watcher().explain()?;
        let mut history = History::new(engine.log(), chain, filter, self.after)?;
        self.tail.map_or(Ok(()), |count| history.keep_last(count))?;
        let mut left = self.limit.unwrap_or(u64::MAX);
        let mut print = |shown| {
            match shown {
                Shown::Json(event) => out::json_line(&event),
                Shown::Words(line) => out::print(&[line]),
            }
            left -= 1;
            if left == 0 || out::is_closed() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let show = |stored: &_, rows: &dyn Rows| self.show(context, stored, rows);
        while history.each(show, &mut print)?.is_continue() && self.follow {
            watcher.wait(Duration::from_secs(60)).explain()?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show(&self, context: &Context, stored: &StoredEvent<Event>, rows: &dyn Rows) -> Shown {
        if context.json {
            return Shown::Json(serde_json::json!(EventView::new(stored)));
        }
        let told = narrate(stored, rows);
        let id = if self.all { format!("{:>5} ", stored.position) } else { String::new() };
        let line = told_line(id + &place(&told, self.all), &told);
        Shown::Words(spans![line, "  ", cyan(stored.kind.name)])
    }
}

fn nodes_named(engine: &Engine, project: ProjectId, key: &str) -> Result<Vec<NodeId>> {
    let nodes = engine.view(project, |view| Ok(view.state.timeline().nodes()?))?;
    let exact = nodes.iter().find(|each| each.node.key == key || each.node.id.0 == key);
    let found = exact.or_else(|| nodes.iter().find(|each| each.node.key.eq_ignore_ascii_case(key)));
    let found = found
        .ok_or_else(|| Error::not_found("step", key).hint("`gate status` lists the steps."))?;
    Ok(found.children.iter().chain([&found.node.id]).cloned().collect())
}

fn run_named(engine: &Engine, project: ProjectId, prefix: &str) -> Result<RunId> {
    let runs = engine.view(project, |view| Ok(view.state.runs().newest(None, usize::MAX)?))?;
    let prefix = prefix.to_ascii_lowercase();
    let mut found =
        runs.iter().map(|run| run.id()).filter(|id| id.to_string().starts_with(&prefix));
    match (found.next(), found.next()) {
        (Some(id), None) => Ok(id),
        (Some(_), Some(_)) => {
            Err(Error::invalid("run", format!("several runs start with {prefix:?}"))
                .hint("Give more of the id."))
        }
        (None, _) => Err(Error::not_found("run", prefix)),
    }
}

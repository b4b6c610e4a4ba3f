//! Issues, with the mirror that follows them: through the server, and from the command line.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use gate_app::{DataDir, Engine};
use gate_benches::{Outcome, Row, Target, Unit, medians, time};
use gate_git::testing::TestRepo;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Options,
    program::{Backlog, Running, output},
    prose::Prose,
    worker::reviewer,
};

/// Long enough for the server to write the mirror twice.
const WINDOW: Duration = Duration::from_millis(4500);
/// Between requests, so that the empty project stays nearly empty.
const PAUSE: Duration = Duration::from_millis(10);
const LISTED: usize = 2000;

pub fn rows(options: &Options) -> Outcome<Vec<Row>> {
    if !options.gate.is_file() {
        eprintln!("For the rows on issues: cargo build --release -p gate");
        return Ok(Vec::new());
    }
    let large = Project::new(options, 2000, 20_000)?;
    let [gate, empty] = medians(
        options.rounds,
        [&mut || large.serve(), &mut || Project::new(options, 0, 0)?.serve()],
    )?;
    let mut rows = vec![Row {
        what: "Create an issue through the server, at 2,000 nodes and 20,000 issues".into(),
        unit: Unit::Seconds,
        gate,
        baseline: Some(("an empty project", empty)),
        target: Target::AtMost(2.0),
    }];

    let (project, backlog) = (
        Project::new(options, 0, LISTED)?,
        options.backlog.as_deref().map(Backlog::new).transpose()?,
    );
    backlog.iter().for_each(fill);
    let pairs: [(_, &[_], &[_], _); 2] = [
        (
            "Create an issue",
            &["issue", "add", "One more"],
            &["task", "create", "One more", "--plain"],
            1,
        ),
        ("List issues", &["issue", "list"], &["task", "list", "--plain"], LISTED),
    ];
    for (what, ours, theirs, lines) in pairs {
        let seconds = |mut command: Command| {
            let run = || {
                output(&mut command).and_then(|printed| {
                    if printed.lines().count() >= lines { Ok(()) } else { Err(printed.into()) }
                })
            };
            Ok(time(run)?.as_secs_f64())
        };
        let [gate, baseline] = medians(
            options.rounds,
            [&mut || seconds(project.command(ours)), &mut || {
                backlog.as_ref().map_or(Ok(f64::NAN), |it| seconds(it.command(theirs)))
            }],
        )?;
        let (what, baseline) =
            (format!("{what} from the CLI, at 2,000"), Some(("Backlog.md", baseline)));
        rows.push(Row {
            what,
            unit: Unit::Seconds,
            gate,
            baseline,
            target: Target::AtMost(1.0 / 50.0),
        });
    }
    Ok(rows)
}

/// In its own format, since making them one command at a time would take half an hour.
fn fill(backlog: &Backlog) {
    let mut prose = Prose::new(0);
    for number in 1..=LISTED {
        let title =
            prose.text(40).replace(|character: char| !character.is_ascii_alphanumeric(), " ");
        let head = format!(
            "id: TASK-{number}\ntitle: '{title}'\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01 12:00'\nlabels: []\ndependencies: []"
        );
        backlog
            .repository
            .write(format!("backlog/tasks/task-{number} - Task.md"), format!("---\n{head}\n---\n"));
    }
}

struct Project<'a> {
    options: &'a Options,
    repository: TestRepo,
    data: TempDir,
    token: String,
}

impl<'a> Project<'a> {
    fn new(options: &'a Options, nodes: usize, issues: usize) -> Outcome<Self> {
        let (repository, data) = (
            TestRepo::with_files(&[("README.md", "# Shop\n")]),
            TempDir::with_prefix_in("store-", &options.folder)?,
        );
        let engine = Engine::open(&DataDir::at(data.path())?, |_| {})?;
        let call = |operation, mut input: Value| {
            (input["projectId"], input["idempotencyKey"]) =
                (json!(1), json!(engine.world().new_id()));
            engine.call(&reviewer(), operation, input)
        };
        call("project_connect", json!({ "name": "shop", "repoPath": repository.path() }))?;
        let mut prose = Prose::new(0);
        let node = |number: usize| {
            let (id, milestone) = (number.to_string(), (number - number % 20).to_string());
            let (kind, parent) =
                if id == milestone { ("milestone", None) } else { ("step", Some(milestone)) };
            json!({ "id": id, "key": id, "kind": kind, "parentId": parent, "title": prose.text(40), "description": prose.text(200) })
        };
        let edges = (0..nodes)
            .filter(|number| number % 20 > 1)
            .map(|to| json!({ "fromNodeId": (to - 1).to_string(), "toNodeId": to.to_string() }));
        call(
            "timeline_replace_draft",
            json!({ "graph": { "nodes": Value::from_iter((0..nodes).map(node)), "edges": Value::from_iter(edges) } }),
        )?;
        for _ in 0..issues {
            call("issue_create", json!({ "title": prose.text(40), "kind": "task" }))?;
        }
        engine.write_mirror(serde_json::from_value(json!(1))?)?;
        let token = serde_json::from_value(
            call("token_create", json!({ "role": "agent" }))?["token"].take(),
        )?;
        Ok(Self { options, repository, data, token })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.options.gate);
        command
            .args(arguments)
            .current_dir(self.repository.path())
            .env(DataDir::VARIABLE, self.data.path());
        command.env_remove(Engine::REVIEWER_TOKEN_VARIABLE);
        command
    }

    /// The mean time of a request, in seconds, so that the slow ones beside a mirror's write count in full.
    fn serve(&self) -> Outcome<f64> {
        let mut server = Running::start(&mut self.command(&[
            "serve",
            "--host",
            "127.0.0.1",
            "--port",
            "0",
            "--json",
        ]))?;
        let url = format!(
            "{}/api/v1/projects/1/issues",
            server.answer("")?["url"].as_str().ok_or("no URL")?
        );
        let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let (began, mut spent, mut requests) = (Instant::now(), Duration::ZERO, 0);
        let mirrored =
            || self.repository.path().join(".gate/issues.json").metadata().map(|file| file.len());
        let before = mirrored()?;
        while began.elapsed() < WINDOW {
            let request =
                client.post(&url).header("Authorization", format!("Bearer {}", self.token));
            let request = request
                .header("Idempotency-Key", format!("{}-{requests}", server.0.id()))
                .content_type("application/json");
            spent += time(|| {
                request.send(r#"{"title": "One more", "kind": "bug"}"#)?.body_mut().read_to_vec()
            })?;
            requests += 1;
            std::thread::sleep(PAUSE);
        }
        if mirrored()? <= before {
            return Err("the server did not write the mirror".into());
        }
        Ok((spent / requests).as_secs_f64())
    }
}

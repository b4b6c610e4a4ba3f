//! The review of a step, and the queue of those that wait for one.

mod attempts;
mod code;
mod comments;
mod decide;
mod diff;
mod evidence;
mod files;
mod flags;
mod impact;
mod notices;
mod queue;
mod step;
mod table;
mod toolbar;
mod tree;

use gate_app::views::RunView;

use crate::{
    Place, Route, Section, href,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "review",
    label: "Review",
    icon: Icon::Review,
    key: 'r',
    place: Place::Work,
    count: Some(queue::count),
    routes: &[
        Route { path: "/projects/{projectId}/review", render: queue::show },
        Route { path: "/projects/{projectId}/steps/{nodeId}/review", render: step::show },
        Route { path: "/projects/{projectId}/runs/{runId}/diff/{fileId}", render: diff::show },
        Route {
            path: "/projects/{projectId}/runs/{runId}/diff/{fileId}/{side}",
            render: diff::image,
        },
        Route { path: "/projects/{projectId}/runs/{runId}/impact", render: impact::show },
        Route {
            path: "/projects/{projectId}/runs/{runId}/artifacts/{artifactId}",
            render: evidence::artifact,
        },
    ],
};

/// The review of exactly this run, which stays on screen when another follows it.
fn href_of(run: &RunView) -> String {
    format!("{}?run={}", href::review(run.project_id, &run.node_id), run.id)
}

fn provider(run: &RunView) -> String {
    let name = ui::provider_name(&run.provider_kind);
    run.model.as_ref().map_or_else(|| name.to_owned(), |model| format!("{name} · {model}"))
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => ui::count(bytes, "byte"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

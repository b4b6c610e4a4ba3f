//! How each named check has fared. `docs/extending.md` uses this as its example.

use gate_schema::{Result, RunId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    catalogue::{Access, Call, Method, Operation},
    views::{Cursor, Page, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "check_list",
            "List how often each check that Gate ran has passed, failed and timed out, and how long it takes. Claims do not count.",
            list,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/checks", 200),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CheckRecord {
    name: String,
    /// The sum of `passed`, `failed` and `timedOut`.
    runs: u64,
    passed: u64,
    failed: u64,
    timed_out: u64,
    total_millis: u64,
    last_millis: u64,
    last_run_id: Option<RunId>,
}

fn list(call: &Call, paging: Paging<200>) -> Result<Page<CheckRecord>> {
    let (before, limit) = (paging.place(0), paging.limit_or(50));
    let mut records =
        call.view(|view| Ok(gate_projection_checks::list(view.state.0, before, limit + 1)?))?;
    let next_cursor = Cursor::at(&[Cursor::cut(&mut records, limit, |it| it.last_sequence)]);
    let items = records.into_iter().map(|record| CheckRecord {
        name: record.name,
        runs: record.passed + record.failed + record.timed_out,
        passed: record.passed,
        failed: record.failed,
        timed_out: record.timed_out,
        total_millis: record.total_millis,
        last_millis: record.last_millis,
        last_run_id: record.last_run,
    });
    Ok(Page { items: items.collect(), next_cursor })
}

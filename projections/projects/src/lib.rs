//! A project's name, policy and provider.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{BytePath, Event, JsonObject, Policy, Stage, Timestamp};
use serde::{Deserialize, Serialize};

const NAME: &str = "projects";
const PROJECT: Table<(), Project> = Table::new(NAME, 0);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    /// Where it was first connected. The installation knows where it is on this machine.
    pub first_path: BytePath,
    pub policy: Policy,
    pub stage: Stage,
    pub provider_kind: String,
    pub provider_config: JsonObject,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Project {
    pub fn read(rows: &dyn Rows) -> Result<Self, RowError> {
        PROJECT.require(rows, &())
    }
}

pub struct ProjectsProjection;

impl Projection<Event> for ProjectsProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        2
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let time = at.stamp.time;
        match at.event {
            Event::ProjectCreated(created) => {
                let project = Project {
                    name: created.name.clone(),
                    first_path: created.repo_path.clone(),
                    policy: created.policy(),
                    stage: created.stage,
                    provider_kind: created.provider_kind.clone(),
                    provider_config: created.provider_config.clone(),
                    created_at: time,
                    updated_at: time,
                };
                PROJECT.put(rows, &(), &project)
            }
            Event::PolicyUpdated(updated) => {
                update(rows, time, |project| project.policy = updated.policy.clone())
            }
            Event::ProviderUpdated(updated) => update(rows, time, |project| {
                project.provider_kind.clone_from(&updated.provider_kind);
                project.provider_config = updated.provider_config.clone();
            }),
            Event::StageUpdated(updated) => {
                update(rows, time, |project| project.stage = updated.stage)
            }
            _ => Ok(()),
        }
    }
}

fn update(
    rows: &mut dyn RowsMut,
    time: Timestamp,
    change: impl FnOnce(&mut Project),
) -> Result<(), RowError> {
    PROJECT.update(rows, &(), |project| {
        change(project);
        project.updated_at = time;
    })
}

//! Every error code, with its HTTP status, cause and general remedy.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::macros::inline_schema;

macro_rules! codes {
    ($($status:literal $variant:ident $code:literal: $cause:literal => $hint:literal;)+) => {
        /// Stored by name, so the order here is free.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ErrorCode {
            $(#[doc = $cause] $variant,)+
        }

        impl ErrorCode {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $code,)+ }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|code| code.as_str() == name)
            }

            pub fn http_status(self) -> u16 {
                match self { $(Self::$variant => $status,)+ }
            }

            pub fn cause(self) -> &'static str {
                match self { $(Self::$variant => $cause,)+ }
            }

            pub fn hint(self) -> &'static str {
                match self { $(Self::$variant => $hint,)+ }
            }
        }
    };
}

codes! {
    400 IdempotencyRequired "IDEMPOTENCY_REQUIRED": "A mutation came without an idempotency key."
        => "Send a new key with each change: the `Idempotency-Key` header, or `idempotencyKey` in a tool's input.";
    400 InvalidJson "INVALID_JSON": "The input is not JSON."
        => "Send one JSON object, or `{}` if there are no fields.";
    400 StepRequired "STEP_REQUIRED": "A milestone was named where only a step will do."
        => "Name one of the milestone's steps.";
    401 Unauthenticated "UNAUTHENTICATED": "There is no credential, or it is unknown or revoked."
        => "Send `Authorization: Bearer TOKEN`. A reviewer makes tokens with `gate token create`.";
    403 HumanReviewRequired "HUMAN_REVIEW_REQUIRED": "An agent tried something that only a person may do."
        => "Ask a person to do this, from a terminal or with a reviewer token.";
    403 Forbidden "FORBIDDEN": "A run reached outside its own step, or a request came from a foreign Host or Origin."
        => "A run may read its project and submit evidence for its own step.";
    403 SignatureRequired "SIGNATURE_REQUIRED": "The policy requires a reviewer's signature on this."
        => "Sign `details.statement` with an enrolled passkey or SSH key, and send the request again with `signature`.";
    403 SignatureInvalid "SIGNATURE_INVALID": "The signature is not an enrolled key's, or is over something else."
        => "`gate key list` shows the enrolled keys. Ask for the statement again, and sign that.";
    404 NotFound "NOT_FOUND": "There is no such record, or it belongs to another project."
        => "Check the id. `gate status` lists a project's steps and runs.";
    404 ProjectNotFound "PROJECT_NOT_FOUND": "A timeline was sent for an unknown project."
        => "`project_list` lists the projects, and `gate init` connects one.";
    404 RouteNotFound "ROUTE_NOT_FOUND": "There is no such route or operation."
        => "`/openapi.json` lists the routes, and `gate call --list` the operations.";
    404 UnknownProvider "UNKNOWN_PROVIDER": "Models were asked of an unknown kind of provider."
        => "`gate doctor` lists the providers.";
    404 MemoryPathNotFound "MEMORY_PATH_NOT_FOUND": "No path joins the two nodes within the limit on hops."
        => "Allow more hops or more edge types.";
    409 MemoryStale "MEMORY_STALE": "The project is not indexed, or its index is behind HEAD."
        => "Run `gate memory refresh`, or call `memory_refresh`.";
    409 IdempotencyConflict "IDEMPOTENCY_CONFLICT": "The key was already used for a different request."
        => "Use a new key for each different request.";
    409 CommandInterrupted "COMMAND_INTERRUPTED": "The first try with this key died after it had called a model."
        => "Send the request again with a new key.";
    409 InvalidTransition "INVALID_TRANSITION": "The node cannot move from its status to that one."
        => "`gate status` shows each step's status, and what to do next.";
    409 LockedNodeConflict "LOCKED_NODE_CONFLICT": "A new timeline drops or alters a locked node."
        => "Keep the node's id, title, parent and kind, or have a person unlock it.";
    409 ActiveNodeConflict "ACTIVE_NODE_CONFLICT": "A new timeline drops or alters a step that is running, in review or approved."
        => "Keep the node's id, title, parent and kind.";
    409 TimelineChanged "TIMELINE_CHANGED": "The timeline is no longer at the version that `ifVersion` names."
        => "Read it again, make the change to what you read, and send that with its `version`.";
    409 DraftNotProposed "DRAFT_NOT_PROPOSED": "The draft was already accepted."
        => "Draft again with `gate plan`.";
    409 StepBlocked "STEP_BLOCKED": "The step waits for something, or is past being started."
        => "`gate status` shows what each step waits for.";
    409 StepNotReady "STEP_NOT_READY": "The step has no run that this could apply to."
        => "Start it with `gate run STEP`.";
    409 StartsDisabled "STARTS_DISABLED": "The project's interaction level starts nothing."
        => "A reviewer can run `gate policy set interactionLevel assist`.";
    409 PolicyUnconfirmed "POLICY_UNCONFIRMED": "The project was imported, and nobody here has confirmed the commands in its policy."
        => "Read it with `gate policy`, then run `gate policy confirm`.";
    409 RunAlreadyActive "RUN_ALREADY_ACTIVE": "The step already has an active run."
        => "Follow it with `gate logs STEP --follow`, or end it with `gate cancel STEP`.";
    409 RunNotActive "RUN_NOT_ACTIVE": "The run has ended, or never existed."
        => "`gate status` shows the active runs.";
    409 LimitReached "LIMIT_REACHED": "A limit on parallel runs, time, tokens or cost was reached."
        => "A reviewer can raise the limit with `gate policy set`.";
    409 DependencyConflict "DEPENDENCY_CONFLICT": "The work of a step's prerequisites conflicts, with each other or with the base."
        => "Merge their branches into the base yourself, resolve the conflict there, and start the step again.";
    409 DirtyBaseWorktree "DIRTY_BASE_WORKTREE": "The checkout has uncommitted changes, which a run would not see."
        => "Commit or stash them, or run `gate policy set allowDirtyBase true`.";
    409 DirtyRunWorktree "DIRTY_RUN_WORKTREE": "A run's worktree holds work that Gate cannot commit or remove safely."
        => "Look at the worktree, and commit or remove the files by hand.";
    409 ExcludedFileCommitted "EXCLUDED_FILE_COMMITTED": "An unconfined agent committed a file that policy `copyFiles` put in its worktree."
        => "Remove the file from the branch's history, or start over with `gate run STEP --fresh`.";
    409 WorktreeExists "WORKTREE_EXISTS": "The folder or branch for a new worktree is taken."
        => "Start the step again: each run has a folder and a branch of its own.";
    409 WorktreeRequired "WORKTREE_REQUIRED": "A run's worktree or branch was deleted."
        => "`gate run STEP` makes the worktree again from its branch, and `--fresh` starts over.";
    409 WorktreeBranchMismatch "WORKTREE_BRANCH_MISMATCH": "A run's worktree was switched to another branch."
        => "Switch the worktree back to the run's branch, or start over with `gate run STEP --fresh`.";
    409 DetachedHead "DETACHED_HEAD": "A run's worktree has a detached HEAD."
        => "Switch the worktree back to the run's branch, or start over with `gate run STEP --fresh`.";
    409 ProtectedBranch "PROTECTED_BRANCH": "A run's branch is one of the protected ones."
        => "Change policy `branchPrefix` or `protectedBranches`.";
    409 GitCommandFailed "GIT_COMMAND_FAILED": "Git failed or took too long."
        => "Mend what git reports, and try again.";
    409 StaleEvidence "STALE_EVIDENCE": "Evidence is missing, or no longer describes the step's work."
        => "Run `gate recheck STEP` to check the branch as it is now, and review it again.";
    409 CheckFailed "CHECK_FAILED": "The gate's check, or its evidence, failed at this commit."
        => "Send it back with `gate reject STEP`, or waive the gate with `gate approve STEP --waive REASON`.";
    409 AlreadyExists "ALREADY_EXISTS": "The target file or the imported project is already there."
        => "Gate never overwrites: choose another name, or another data folder.";
    409 PlanningNotProposed "PLANNING_NOT_PROPOSED": "The plan was already accepted, declined or regrounded."
        => "`gate plans` lists the plans, and `gate plans reground ID` makes a new one.";
    409 PlanningAlreadyProposed "PLANNING_ALREADY_PROPOSED": "The feature, issue or milestone has a plan that waits for a decision."
        => "A reviewer accepts or declines that plan. `planning_reground` makes a new one in its place.";
    409 ExpansionConflict "EXPANSION_CONFLICT": "The plan no longer fits: its milestone is gone, or one of its ids is taken."
        => "Decline the plan, or make a new one with `gate plans reground ID`.";
    409 InvalidFeatureTransition "INVALID_FEATURE_TRANSITION": "The feature cannot move from its status to that one."
        => "`details.allowed` lists the statuses that it can move to.";
    409 NotApproved "NOT_APPROVED": "No person has approved this commit."
        => "`gate why COMMIT` shows where it stands.";
    409 LogBehindCheckpoint "LOG_BEHIND_CHECKPOINT": "The log lacks events that a signed checkpoint covers."
        => "Run `gate verify`. After restoring a backup on purpose, run `gate restore`.";
    409 ScanRefused "SCAN_REFUSED": "The provider's MCP configs have a finding that the policy refuses."
        => "`gate scan` shows the findings and their fixes. A reviewer can change policy `scanRefuses`.";
    409 ApprovalRequired "APPROVAL_REQUIRED": "An agent saves a doc only after the user has agreed."
        => "Ask the user, and after a yes send `user_approved: true`.";
    409 AmbiguousTarget "AMBIGUOUS_TARGET": "The target fits more than one doc."
        => "Give one of the ids in `details.candidates`.";
    409 TargetArchived "TARGET_ARCHIVED": "A person has archived the doc."
        => "Leave it as it is, and offer to save a new one with `create_doc`.";
    409 ProposalRefused "PROPOSAL_REFUSED": "The proposal names a memory that is pinned or no longer active, or was already decided."
        => "Read the memories again with `get_memory`. `gate knowledge proposals` lists those that wait.";
    413 PayloadTooLarge "PAYLOAD_TOO_LARGE": "The request or its content is past a limit."
        => "Send less. `GATE_JSON_LIMIT` raises the limit on request bodies.";
    422 ValidationFailed "VALIDATION_FAILED": "The input breaks a rule."
        => "Mend the named field, and send the request again.";
    422 InvalidRepository "INVALID_REPOSITORY": "The path is not a git checkout with a commit."
        => "Name the root of a git checkout that has at least one commit.";
    422 InvalidParent "INVALID_PARENT": "A step's parent is not a milestone, or a milestone has a parent."
        => "Give each step the id of a milestone as its `parentId`, and give milestones none.";
    422 InvalidGateNode "INVALID_GATE_NODE": "A gate names an unknown node."
        => "Set the gate's `nodeId` to the id of a node in the graph.";
    422 DanglingEdge "DANGLING_EDGE": "An edge names an unknown node."
        => "Use node ids, not keys, for `fromNodeId` and `toNodeId`.";
    422 TimelineCycle "TIMELINE_CYCLE": "The edges make a cycle."
        => "Remove one edge of the cycle. A milestone's edges count for each of its steps.";
    422 DraftingUnsupported "DRAFTING_UNSUPPORTED": "The provider is unknown, or cannot draft."
        => "Choose another with `gate provider KIND`.";
    422 UnknownModel "UNKNOWN_MODEL": "The provider does not offer that model."
        => "Choose one of the models that it lists.";
    422 InvalidExport "INVALID_EXPORT": "The file is not a whole, unchanged export."
        => "Export the project again with `gate export`.";
    422 InvalidWorkspace "INVALID_WORKSPACE": "The location holds no published knowledge that verifies."
        => "Check the location, or have its owner run `gate knowledge publish` again.";
    422 RemoteUnknown "REMOTE_UNKNOWN": "There is no `origin`, or its URL names no owner and repository."
        => "Add one with `git remote add origin URL`.";
    500 InternalError "INTERNAL_ERROR": "Something unforeseen failed."
        => "Try again. If it goes on, run `gate doctor`.";
    500 StoreDamaged "STORE_DAMAGED": "The database or a read model cannot be read."
        => "Run `gate verify`. If the log itself is damaged, restore a backup.";
    502 ProviderLaunchFailed "PROVIDER_LAUNCH_FAILED": "The provider's program could not be started."
        => "Install it, or choose another with `gate provider KIND`. `gate doctor` lists them.";
    502 ProviderFailed "PROVIDER_FAILED": "The provider failed: see `details.reason` for a failed login or a rate limit."
        => "Read its output with `gate logs STEP`, and try again.";
    502 ProviderOutputInvalid "PROVIDER_OUTPUT_INVALID": "The provider's draft is not JSON."
        => "Draft again, or try another model.";
    502 ProviderOutputIncomplete "PROVIDER_OUTPUT_INCOMPLETE": "The provider's draft is empty."
        => "Draft again with a more specific goal.";
    502 SetupFailed "SETUP_FAILED": "The policy's set-up command failed."
        => "Read its output with `gate logs STEP`, and mend policy `setup`.";
    503 ProviderUnavailable "PROVIDER_UNAVAILABLE": "The provider is unknown, or not configured."
        => "Choose another with `gate provider KIND`. `gate doctor` lists them.";
    503 ConfinementUnavailable "CONFINEMENT_UNAVAILABLE": "This system cannot confine a program."
        => "Use a Linux kernel with Landlock, or run `gate policy set allowUnconfined true`.";
    503 StoreUnavailable "STORE_UNAVAILABLE": "The data folder is full, read-only or busy."
        => "Free some space or mend its permissions, and try again. Nothing acknowledged was lost.";
    503 UpgradeRequired "UPGRADE_REQUIRED": "A newer Gate has written to this store."
        => "Upgrade Gate, and restart any of its processes that were running.";
    503 RemoteNotConfigured "REMOTE_NOT_CONFIGURED": "There is no token for GitHub."
        => "Set GATE_GITHUB_TOKEN to a token that can read the repository.";
    503 RemoteUnauthorized "REMOTE_UNAUTHORIZED": "GitHub refused the token."
        => "Set GATE_GITHUB_TOKEN to a token that can read the repository's issues and pull requests.";
    503 RemoteNotFound "REMOTE_NOT_FOUND": "GitHub has no such repository, or hides it from this token."
        => "Check `origin`, the token's access and GATE_GITHUB_API_URL.";
    503 RemoteError "REMOTE_ERROR": "GitHub could not be reached, failed, or limited the rate."
        => "Try again later. What the last sync found is kept.";
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for ErrorCode {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for ErrorCode {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        Self::from_name(&name).ok_or_else(|| D::Error::custom(format!("unknown error code {name}")))
    }
}

inline_schema!(ErrorCode, { "type": "string", "pattern": "^[A-Z_]+$" });

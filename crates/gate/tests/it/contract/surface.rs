//! What clients of Gate rely on, written down apart from the catalogue so that it can disagree.

/// One line for each call, in columns:
///
/// 1. its name, behind `*` if it is an MCP tool
/// 2. its method and path (`P` is the project's), and its status
/// 3. its reply's shape. `field[]Shape` is a list that HTTP sends bare and MCP in that field
/// 4. its limits: `name"MIN..MAX` on a text's length, `name#MIN..MAX` on a number, and
///    `name[MAX]` on a list's
///
/// One limit is wider than the original's 25: that of `memory_impact`, which is a page's size here.
pub const CALLS: &str = r#"
*project_list | GET /projects 200 | projects[]Project |
project_get | GET P 200 | Project |
project_inspect | POST /projects/inspect 200 | Inspection | repoPath"1..4096
project_connect | POST /projects 201 | Project | name"1..120 repoPath"1..4096 baseBranch"1..250 branchPrefix"0..250 providerKind"1..80 protectedBranches[50]
policy | PATCH P/policy 200 | Project |
provider | PATCH P/provider 200 | Project |
stage | PATCH P/stage 200 | Project |
providers | GET /providers 200 | Providers |
models | GET /providers/{kind}/models 200 | Models |
instructions | GET P/instructions 200 | items[]Instruction |
instruction | GET P/instructions/{fileName} 200 | Instruction |
instruction_update | PUT P/instructions/{fileName} 200 | Instruction | userContent"0..100000
*timeline_get | GET P/timeline 200 | Timeline |
*timeline_replace_draft | PUT P/timeline 200 | Timeline |
*timeline_draft | POST P/timeline/drafts 201 | Draft | goal"3..20000
*timeline_accept_draft | POST P/timeline/drafts/{draftId}/accept 200 | AcceptedDraft |
node_update | PATCH P/timeline/nodes/{nodeId} 200 | Node |
*milestone_expand | POST P/timeline/nodes/{milestoneId}/expansions 201 | Plan | milestoneId"1..500 model"0..200 tokenBudget#512..32000
runs | GET P/runs 200 | items[]Run |
*run_get | GET /runs/{runId} 200 | Run |
*step_start | POST P/runs 202 | Started | nodeId"1..200
*step_schedule | POST P/runs/schedule 202 | items[]Started |
*step_cancel | POST /runs/{runId}/cancel 202 | Run |
*activity_feed | GET P/activity 200 | Feed | limit#1..200
*review_get | GET P/review 200 | Review |
*gate_submit_evidence | POST P/gates/{gateId}/evidence 201 | Evidence | kind"1..80 headSha"1..256 fileScope[250] command"0..4096 output"0..100000 artifactPath"0..4096
decide | POST P/gates/{gateId}/decisions 201 | Approval | note"0..10000
dashboard | GET P/dashboard 200 | Dashboard |
*issue_create | POST P/issues 201 | NewIssue | title"1..500 branch"0..250
*issue_update | PATCH P/issues/{issueId} 200 | Issue |
*note_create | POST P/notes 201 | Note | body"1..10000 tags[30]
git_sync | POST P/git/sync 200 | items[]Commit |
branches | GET P/branches 200 | items[]Any |
*memory_status | GET P/memory/status 200 | MemoryStatus |
*memory_refresh | POST P/memory/refresh 200 | Refreshed |
*memory_search | GET P/memory/search?query=q 200 | Search | query"1..500 limit#1..100
*memory_impact | GET P/memory/impact?query=q 200 | Impact | query"1..500 limit#1..10000
*memory_neighbors | GET P/memory/nodes/{nodeId}/neighbors 200 | Neighbors | nodeId"1..500 depth#1..4
*memory_explain | GET P/memory/nodes/{nodeId}/explain?query=q 200 | Explained | nodeId"1..500 query"1..500
*memory_god_nodes | GET P/memory/god-nodes 200 | GodNodes | limit#1..100
*memory_communities | GET P/memory/communities 200 | Communities | limit#1..50 members#1..100
*memory_path | GET P/memory/path?fromNodeId=from&toNodeId=to 200 | Path | fromNodeId"1..500 toNodeId"1..500 maxHops#1..6
*memory_query | GET P/memory/query?question=q 200 | Answer | question"1..2000 budget#256..32000
*memory_context | POST P/memory/context 201 | Capsule | goal"3..20000 tokenBudget#512..32000
capsules | GET P/memory/context 200 | items[]Capsule | limit#1..100
capsule | GET P/memory/context/{capsuleId} 200 | Capsule |
*feature_list | GET P/features 200 | items[]Feature |
*feature_get | GET P/features/{featureId} 200 | Feature |
*feature_create | POST P/features 201 | Feature | title"1..500 intent"1..20000
*feature_update | PATCH P/features/{featureId} 200 | Feature |
feature_plans | GET P/features/{featureId}/plans 200 | items[]Plan |
*feature_plan | POST P/features/{featureId}/plan 201 | Plan | model"0..200 tokenBudget#512..32000
*issue_plan | POST P/issues/{issueId}/plan 201 | Plan | model"0..200 tokenBudget#512..32000
*planning_get | GET P/planning/{planningRequestId} 200 | Plan |
*planning_check_staleness | GET P/planning/{planningRequestId}/staleness 200 | Staleness |
*planning_reground | POST P/planning/{planningRequestId}/reground 201 | Regrounded | model"0..200 tokenBudget#512..32000
planning_accept | POST P/planning/{planningRequestId}/accept 200 | AcceptedPlan |
*inbox_list | GET P/inbox 200 | Inbox |
*inbox_dismiss | POST P/inbox/{itemKey}/dismiss 201 | Dismissed |
remote_status | GET P/remote/status 200 | RemoteStatus |
remote_prs | GET P/remote/prs 200 | items[]PullRequest |
remote_issues | GET P/remote/issues 200 | items[]RemoteIssue |
remote_sync | POST P/remote/sync 200 | RemoteSynced |
"#;

/// Each shape's fields. `field:Shape` is such an object, or a list of at least one, and `+Shape`
/// stands for that shape's fields.
pub const SHAPES: &str = "
Any =
Project = id name repoPath baseBranch stableBranch productionBranch protectedBranches branchPrefix interactionLevel stage providerKind providerConfig lastSequence createdAt updatedAt
Inspection = repoPath defaultBranch origin
Providers = providers:Provider checkedAt
Provider = kind streaming structuredDrafts canDraft availability models modelsComplete
Models = kind authenticated models
Instruction = projectId fileName exists status userContent managedContent content
Graph = nodes:Node edges:Edge gates:Gate
Timeline = projectId +Graph
Node = id projectId key kind title description parentId ordinal status locked progress metadata
Edge = id projectId fromNodeId toNodeId type
Gate = id projectId nodeId type title status blocking requiredEvidence
Draft = id projectId goal status graph:Graph providerKind createdAt acceptedAt
AcceptedDraft = +Draft timeline:Timeline
Run = id projectId nodeId providerKind providerSessionId branch worktreePath baseSha headSha status output startedAt finishedAt
Started = +Run planWarnings
Feed = runs:FeedRun activity:Activity
FeedRun = +Run nodeTitle nodeKey
Activity = id project_id run_id event_sequence kind message detail_json created_at
Review = gates:ReviewGate evidence:Evidence approvals:Approval runs:RunRow
ReviewGate = +Gate evidenceState currentHead canApprove latestEvidence
RunRow = id project_id node_id provider_kind provider_session_id branch worktree_path base_sha head_sha status output started_at finished_at
Evidence = id gateId projectId status createdAt kind headSha fileScope command exitCode output artifactPath
Approval = id gateId projectId decision actorId note headSha createdAt
Dashboard = metrics:Metrics timelineCounts issues:Issue notes:Note gitEvents:Commit gitStatus:GitStatus changedFiles activity:Activity
Metrics = activeRuns blockedGates reviewQueue openIssues
GitStatus = branch headSha dirty
Issue = id project_id title status branch created_at
NewIssue = +Issue tags:Tag
Note = id project_id milestone_id body created_at tags:Tag
Tag = id name color
Commit = id project_id commit_hash author message branch committed_at
MemoryStatus = projectId state repositorySha indexedSha stale qualityLevel counts:Counts indexedAt lastError
Counts = files symbols documents nodes edges
Refreshed = projectId mode repositorySha changedPaths counts:RefreshCounts
RefreshCounts = +Counts indexedPaths
MemNode = id projectId type path sourcePath name contentHash metadata provenance:Origin indexedSha updatedAt
Origin = origin repositorySha
MemEdge = id projectId sourceNodeId targetNodeId type provenance indexedSha updatedAt
ShortEdge = id type sourceNodeId targetNodeId origin
Located = +MemNode sourceLocation
Search = projectId query items:Hit
Hit = +MemNode score matchStrategy matchReasons
Impact = projectId query risk directMatches:MemNode declaringFiles:MemNode dependents tests symbols edges reasons
Neighbors = projectId node:MemNode nodes:MemNode edges:MemEdge edgeTypes
Explained = projectId node:MemNode sourceLocation query matched matchStrategy score matchReasons provenance relationships:Relationship edgeCounts summary
Relationship = edgeId type direction origin nodeId sourceLocation label
Analysis = projectId edgeTypes analyzedNodes totalNodes truncated
GodNodes = +Analysis items:GodNode
GodNode = +Located inDegree outDegree degree
Communities = +Analysis count isolatedNodes items:Community
Community = id size label directories members:Member
Member = +Located degree
Path = projectId from to hops edgeTypes nodes:Located edges:MemEdge
Answer = projectId question answer statements:Statement citations:Citation edges:ShortEdge tokenBudget estimatedTokens truncated
Statement = text nodeIds
Citation = nodeId type name path sourcePath sourceLocation origin relevance reasons
Capsule = id projectId kind goal repositorySha memoryRevisionSha tokenBudget estimatedTokens payload:Payload provenance:Selection contentHash createdAt
Payload = goal project:CapsuleProject projectRules:Rule files:Excerpt tests symbols:Symbol structuralEdges
CapsuleProject = id name stage revision
Rule = fileName status userContent managedContent
Excerpt = nodeId path reasons excerpt
Symbol = nodeId path name kind line exported reasons
Selection = repositorySha memoryRevisionSha graphNodeIds sourceFiles instructionFiles retrieval:Retrieved
Retrieved = nodeId strategy score
Feature = id projectId title intent status createdAt updatedAt
Plan = id projectId sourceType sourceId goal status impact:Impact provenance:PlanOrigin context:Capsule draft:Draft nodes supersedesId createdAt acceptedAt
PlanOrigin = repositorySha memoryRevisionSha contextCapsuleId producedNodeIds
AcceptedPlan = +Plan nodes:PlanNode
PlanNode = id kind key title parentId status
Regrounded = +Plan staleness:Staleness
Staleness = projectId planningRequestId status plannedSha repositorySha groundingFiles changedFiles changedGroundingFiles reason
Inbox = projectId items:Item counts stalenessTruncated stalenessCheckLimit
Item = key kind title detail subject createdAt source:Typed route actions planningRequestId supersedesId staleness convert runId nodeId
Typed = type id
Dismissed = projectId itemKey dismissedAt actor:Typed
RemoteStatus = configured prCount issueCount
PullRequest = number title state draft headRef baseRef author body htmlUrl updatedAt
RemoteIssue = number title state labels assignee htmlUrl updatedAt
RemoteSynced = prs issues
";

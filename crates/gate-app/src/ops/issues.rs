//! Issues and notes.

use gate_domain::issues::{self, NewIssue, NewNote};
use gate_schema::{
    Error, Int, IssueId, NoteId, Result, Text,
    events::{IssueCreated, IssueStatus},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Writer,
    catalogue::{Access, Both, Call, Method, Operation, Reply},
    remote::views::RemoteIssueDetail,
    views::{Cursor, IssueView, NoteView, Page, Paging, View},
};

const DEFAULT_LIMIT: usize = 100;

/// The largest whole number that every JSON reader keeps exact.
pub(crate) type Number = Int<1, { (1 << 53) - 1 }>;

pub(crate) fn operations() -> Vec<Operation> {
    const ISSUES: &str = "/projects/{projectId}/issues";
    const ISSUE: &str = "/projects/{projectId}/issues/{issueId}";
    const NOTES: &str = "/projects/{projectId}/notes";
    vec![
        Operation::read("issue_list", "List the issues, newest first.", list)
            .tool_for(Access::Run)
            .route(Method::Get, ISSUES, 200)
            .data_is("items"),
        Operation::read("issue_get", "Read an issue.", get).tool_for(Access::Run).route(
            Method::Get,
            ISSUE,
            200,
        ),
        Operation::write("issue_create", "Record a bug, a wish or a task for later.", create)
            .tool_for(Access::Run)
            .route(Method::Post, ISSUES, 201),
        Operation::write(
            "issue_import",
            "Copy one of GitHub's open issues, to plan it here. A second call gives the same copy.",
            import,
        )
        .open_to(Access::Agent)
        .route(Method::Post, "/projects/{projectId}/remote/issues/{number}/import", 201),
        Operation::write("issue_update", "Set an issue's status.", update)
            .tool_for(Access::Agent)
            .route(Method::Patch, ISSUE, 200),
        Operation::read("note_list", "List the notes, newest first.", list_notes)
            .tool_for(Access::Run)
            .route(Method::Get, NOTES, 200)
            .data_is("items"),
        Operation::read("note_get", "Read a note.", get_note).tool_for(Access::Run).route(
            Method::Get,
            "/projects/{projectId}/notes/{noteId}",
            200,
        ),
        Operation::write("note_create", "Leave a note on the project.", create_note)
            .tool_for(Access::Run)
            .route(Method::Post, NOTES, 201),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct WithStatus {
    /// Only those with this status.
    status: Option<IssueStatus>,
}

fn list(
    call: &Call,
    Both(only, paging): Both<WithStatus, Paging<10_000>>,
) -> Result<Page<IssueView>> {
    let (items, next) = call.view(|view| {
        issue_page(view, only.status, paging.place(0), paging.limit_or(DEFAULT_LIMIT))
    })?;
    Ok(Page { items, next_cursor: Cursor::at(&[next]) })
}

/// A page of issues, and the place to go on from.
pub(super) fn issue_page(
    view: View,
    status: Option<IssueStatus>,
    before: Option<u64>,
    limit: usize,
) -> Result<(Vec<IssueView>, u64)> {
    let mut found = view.state.issues().newest(status, before, limit + 1)?;
    let next = Cursor::cut(&mut found, limit, |issue| issue.created.issue_id.0);
    Ok((found.into_iter().map(|issue| view.issue(issue)).collect(), next))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OfIssue {
    issue_id: Number,
}

impl OfIssue {
    pub(crate) fn id(&self) -> IssueId {
        IssueId(self.issue_id.get())
    }
}

fn get(call: &Call, of: OfIssue) -> Result<IssueView> {
    call.view(|view| Ok(view.issue(view.state.issue(of.id())?)))
}

fn create(call: &Call, new: NewIssue) -> Result<Reply<IssueView>> {
    let project = call.project()?;
    call.commit(|writer| {
        let created = writer.view(project, |view| issues::create(view.state, new))?;
        record(call, writer, created)
    })
}

#[derive(Deserialize, JsonSchema)]
struct OfRemote {
    number: Number,
}

fn import(call: &Call, of: OfRemote) -> Result<Reply<IssueView>> {
    let project = call.project()?;
    call.commit(|writer| {
        let RemoteIssueDetail { issue, body } =
            writer.view(project, |view| view.remote_issue(of.number.get()))?;
        if let Some(id) =
            writer.view(project, |view| Ok(view.state.issues().copied_from(&issue.html_url)?))?
        {
            return writer.view(project, |view| Ok(view.issue(view.state.issue(id)?)));
        }
        let created = writer.view(project, |view| {
            issues::copy(view.state, &issue.title, &body, &issue.labels, issue.html_url.clone())
        })?;
        record(call, writer, created)
    })
}

fn record(call: &Call, writer: &mut Writer, created: IssueCreated) -> Result<IssueView> {
    let (project, id) = (call.project()?, created.issue_id);
    writer.decide(project, |_, _| Ok(vec![created.into()]))?;
    writer.view(project, |view| Ok(view.issue(view.state.issue(id)?)))
}

#[derive(Deserialize, JsonSchema)]
struct NewStatus {
    status: IssueStatus,
}

fn update(call: &Call, Both(of, new): Both<OfIssue, NewStatus>) -> Result<Reply<IssueView>> {
    call.decide(
        |state, _| issues::set_status(state, of.id(), new.status),
        |view| Ok(view.issue(view.state.issue(of.id())?)),
    )
}

#[derive(Deserialize, JsonSchema)]
struct WithTag {
    /// Only those with this tag.
    tag: Option<Text<1, 80>>,
}

fn list_notes(
    call: &Call,
    Both(only, paging): Both<WithTag, Paging<10_000>>,
) -> Result<Page<NoteView>> {
    let (tag, limit) = (only.tag.map(Text::into_string), paging.limit_or(DEFAULT_LIMIT));
    let (items, next) = call.view(|view| note_page(view, tag.as_ref(), paging.place(0), limit))?;
    Ok(Page { items, next_cursor: Cursor::at(&[next]) })
}

/// A page of notes, and the place to go on from.
pub(super) fn note_page(
    view: View,
    tag: Option<&String>,
    before: Option<u64>,
    limit: usize,
) -> Result<(Vec<NoteView>, u64)> {
    let mut found = view.state.issues().notes(tag, before, limit + 1)?;
    let next = Cursor::cut(&mut found, limit, |note| note.id.0);
    Ok((found.into_iter().map(|note| view.note(note)).collect(), next))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfNote {
    note_id: Number,
}

fn get_note(call: &Call, of: OfNote) -> Result<NoteView> {
    call.view(|view| note(view, NoteId(of.note_id.get())))
}

fn create_note(call: &Call, new: NewNote) -> Result<Reply<NoteView>> {
    call.decide(
        |state, _| Ok(vec![issues::note(state, new)?.into()]),
        |view| note(view, NoteId(view.state.issues().counts()?.notes)),
    )
}

fn note(view: View, id: NoteId) -> Result<NoteView> {
    let missing = || Error::not_found("note", id).hint("`gate note` lists the notes.");
    Ok(view.note(view.state.issues().note(id)?.ok_or_else(missing)?))
}

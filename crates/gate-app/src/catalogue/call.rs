//! One call of an operation, and its receipt.

use std::{cell::Cell, marker::PhantomData, path::PathBuf};

use gate_domain::State;
use gate_log::{Receipt, ReceiptState, Snapshot};
use gate_log_core::ChainId;
use gate_schema::{
    Actor, Error, ErrorCode, Event, Hash, ProjectId, Result, RunId,
    events::{CommandAnswered, CommandClaimed, CommandFailed},
};
use serde::Serialize;
use serde_json::Value;

use super::Operation;
use crate::{Caller, Engine, Explain, Writer, engine::registration, views::View};

pub struct Call<'a> {
    pub engine: &'a Engine,
    pub caller: Caller,
    pub(super) operation: &'static Operation,
    pub(super) project: Option<ProjectId>,
    pub(super) run: Option<RunId>,
    /// None for a read.
    pub(super) request: Option<Request>,
    pub(super) unblocked: Cell<bool>,
}

pub(super) struct Request {
    pub key: String,
    pub hash: Hash,
}

/// An output that is in the log, and that a retry will get again.
pub struct Reply<O> {
    pub(crate) json: Value,
    output: PhantomData<O>,
}

impl Call<'_> {
    pub fn project(&self) -> Result<ProjectId> {
        self.project.ok_or_else(|| Error::internal("This operation has no project."))
    }

    /// The run that the input names.
    pub fn run(&self) -> Result<RunId> {
        self.run.ok_or_else(|| Error::internal("This operation has no run."))
    }

    /// The folder of a `Scope::Checkout` call: the caller's, or else the project's own checkout.
    pub fn folder(&self) -> Result<PathBuf> {
        if let Some(folder) = &self.caller.folder {
            return Ok(folder.clone());
        }
        Ok(self.engine.root_of(self.project()?)?.as_path().to_owned())
    }

    pub fn view<T>(&self, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.engine.view(self.project()?, read)
    }

    /// Commits what `write` appends together with the receipt of its output.
    pub fn commit<O: Serialize>(
        &self,
        write: impl FnOnce(&mut Writer) -> Result<O>,
    ) -> Result<Reply<O>> {
        self.engine.write(&self.caller, |writer| {
            self.refuse_used_key(writer)?;
            self.reply(writer, write)
        })
    }

    /// Commits one rule's events, and replies with a view of the project after them.
    pub fn decide<O: Serialize>(
        &self,
        rule: impl FnOnce(State, &Actor) -> Result<Vec<Event>>,
        show: impl FnOnce(View) -> Result<O>,
    ) -> Result<Reply<O>> {
        let project = self.project()?;
        self.commit(|writer| {
            writer.decide(project, rule)?;
            writer.view(project, show)
        })
    }

    /// Records that a command has begun which must never be done twice. End it with
    /// [`Self::commit_claimed`] or [`Self::release`].
    pub fn claim(&self) -> Result<()> {
        self.engine.write(&self.caller, |writer| {
            self.refuse_used_key(writer)?;
            writer.append(self.chain(), &[CommandClaimed { operation: self.name() }.into()])?;
            self.seal(writer, ReceiptState::Claimed)
        })
    }

    pub fn commit_claimed<O: Serialize>(
        &self,
        write: impl FnOnce(&mut Writer) -> Result<O>,
    ) -> Result<Reply<O>> {
        self.engine.write(&self.caller, |writer| self.reply(writer, write))
    }

    /// Frees the key of a command that failed after it was recorded, and gives the failure back.
    pub fn release(&self, failure: Error) -> Error {
        let failed = CommandFailed { operation: self.name(), code: failure.code };
        let released = self.engine.write(&self.caller, |writer| {
            writer.append(self.chain(), &[failed.into()])?;
            self.seal(writer, ReceiptState::Released)
        });
        if let Err(error) = released {
            tracing::warn!("the key of a failed {} stays used: {error}", self.operation.name);
        }
        failure
    }

    /// The reply to an earlier try with this key. A slow command asks while it holds the key's
    /// lease, so a claim that it finds is that of a process that died.
    pub(super) fn first_reply(&self) -> Result<Option<Value>> {
        let Some(receipt) = self.engine.snapshot(|snapshot| self.receipt(snapshot))? else {
            return Ok(None);
        };
        match receipt.state {
            _ if receipt.request != self.request()?.hash => Err(self.conflict()),
            ReceiptState::Replied(reply) => serde_json::from_slice(&reply).map_err(Error::internal),
            _ => Err(Error::new(
                ErrorCode::CommandInterrupted,
                ErrorCode::CommandInterrupted.cause(),
            )),
        }
    }

    fn reply<O: Serialize>(
        &self,
        writer: &mut Writer,
        write: impl FnOnce(&mut Writer) -> Result<O>,
    ) -> Result<Reply<O>> {
        let json = serde_json::to_value(write(writer)?).map_err(Error::internal)?;
        if !writer.appended.contains(&self.chain()) {
            writer.append(self.chain(), &[CommandAnswered { operation: self.name() }.into()])?;
        }
        let stored = serde_json::to_vec(&json).map_err(Error::internal)?;
        self.seal(writer, ReceiptState::Replied(stored))?;
        self.unblocked.set(writer.unblocked);
        Ok(Reply { json, output: PhantomData })
    }

    fn refuse_used_key(&self, writer: &Writer) -> Result<()> {
        if let Some(project) = self.project {
            registration(writer.transaction, project)?;
        }
        self.receipt(writer.transaction)?.map_or(Ok(()), |_| Err(self.conflict()))
    }

    fn receipt(&self, snapshot: &Snapshot<Event>) -> Result<Option<Receipt>> {
        let receipt = snapshot.receipt(self.chain(), &self.caller.actor.id(), &self.request()?.key);
        Ok(receipt.explain()?.filter(|receipt| receipt.state != ReceiptState::Released))
    }

    fn seal(&self, writer: &mut Writer, state: ReceiptState) -> Result<()> {
        let Request { key, hash } = self.request()?;
        writer
            .transaction
            .seal(self.chain(), Receipt { key: key.clone(), request: *hash, state })
            .explain()
    }

    fn conflict(&self) -> Error {
        Error::new(ErrorCode::IdempotencyConflict, ErrorCode::IdempotencyConflict.cause())
    }

    fn request(&self) -> Result<&Request> {
        self.request.as_ref().ok_or_else(|| Error::internal("A read has no receipt."))
    }

    fn chain(&self) -> ChainId {
        self.project.map_or(ChainId::INSTALLATION, ProjectId::chain)
    }

    fn name(&self) -> String {
        self.operation.name.to_owned()
    }
}

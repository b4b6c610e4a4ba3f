//! The WebSocket of a project's events.
//!
//! A socket has no queue. It reads the log from its own place, as fast as its client takes the
//! messages, so replay and live delivery are one loop.

mod subscription;

use std::{convert::Infallible, time::Duration};

use axum::{
    Extension,
    extract::{
        Query, State, WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket, close_code},
    },
    response::Response,
};
use gate_schema::{Error, ErrorCode, Result};
use tokio::{
    sync::watch,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};

use crate::{credential::Credential, guard::Admitted, router::App};
use subscription::Subscription;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(15);
const LONGEST_STALL: Duration = Duration::from_secs(60);
const CLOSING_TIME: Duration = Duration::from_secs(5);
const CLIENT_MESSAGE_BYTES: usize = 64 << 10;
const READ_BUFFER_BYTES: usize = 4 << 10;
/// The most that a close frame can carry.
const REASON_BYTES: usize = 123;

enum End {
    ClientLeft,
    Stalled,
    Stopping,
    Failed(Error),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub async fn handle(
    State(app): State<App>,
    Extension(Admitted { credential, .. }): Extension<Admitted>,
    Query(query): Query<Vec<(String, String)>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    // Before the upgrade, so that whatever happens once the client is connected is live.
    let commits = app.commits.clone();
    let opened = app
        .blocking(move |engine| {
            Ok((Subscription::open(engine, &query)?, commits.subscribe(engine)?))
        })
        .await;
    let mut stopping = app.stopping.subscribe();
    upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(CLIENT_MESSAGE_BYTES)
        .max_message_size(CLIENT_MESSAGE_BYTES)
        .on_upgrade(async move |mut socket| {
            let end = tokio::select! {
                Err(end) = deliver(&app, &mut socket, credential, opened) => end,
                _ = stopping.wait_for(|stopping| *stopping) => End::Stopping,
            };
            let _ = timeout(CLOSING_TIME, close(socket, end)).await;
            // Held until here, so that a stopping server waits for the close.
            drop(stopping);
        })
}

async fn deliver(
    app: &App,
    socket: &mut WebSocket,
    credential: Credential,
    opened: Result<(Subscription, watch::Receiver<()>)>,
) -> Result<Infallible, End> {
    let (mut subscription, mut commits) = opened?;
    send(socket, subscription.hello()?).await?;
    let mut heartbeats = interval_at(Instant::now() + HEARTBEAT_EVERY, HEARTBEAT_EVERY);
    heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    commits.mark_changed();
    loop {
        tokio::select! {
            committed = commits.changed() => {
                committed.map_err(|_| Error::new(ErrorCode::StoreUnavailable, "Cannot watch the store."))?;
                let credential = credential.clone();
                let batch = app.blocking(move |engine| {
                    let batch = engine.snapshot(|snapshot| subscription.next_batch(snapshot))?;
                    // After the read, so that nothing later than a revocation is sent.
                    credential.prove(engine).map(|_| batch)
                });
                let batch = batch.await?;
                for message in batch.messages {
                    send(socket, message).await?;
                }
                subscription = batch.rest;
                if !batch.reached_end {
                    commits.mark_changed();
                }
            }
            _ = heartbeats.tick() => {
                let now = app.engine.world().now();
                send(socket, subscription.heartbeat(now)?).await?;
            }
            received = socket.recv() => {
                if !matches!(received, Some(Ok(_))) {
                    return Err(End::ClientLeft);
                }
            }
        }
    }
}

async fn send(socket: &mut WebSocket, text: String) -> Result<(), End> {
    let sent = timeout(LONGEST_STALL, socket.send(Message::text(text))).await;
    sent.map_err(|_| End::Stalled)?.map_err(|_| End::ClientLeft)
}

async fn close(mut socket: WebSocket, end: End) {
    let (code, reason) = match end {
        End::ClientLeft => return,
        End::Stalled => (close_code::AGAIN, "The client stopped reading.".to_owned()),
        End::Stopping => (close_code::AWAY, "The server is stopping.".to_owned()),
        End::Failed(error) if error.code.http_status() < 500 => {
            (close_code::POLICY, error.to_string())
        }
        End::Failed(error) => (close_code::ERROR, error.to_string()),
    };
    let reason = reason[..reason.floor_char_boundary(REASON_BYTES)].into();
    if socket.send(Message::Close(Some(CloseFrame { code, reason }))).await.is_ok() {
        // Dropping a socket with unread input would reset it, and the client could miss the frame.
        while let Some(Ok(_)) = socket.recv().await {}
    }
}

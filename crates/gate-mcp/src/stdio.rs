//! MCP over standard input and output.

use std::{collections::HashSet, io};

use gate_app::{DataDir, capabilities::ToolSets, runs::socket};
use gate_schema::{Error, ErrorCode, Result};
use rmcp::{
    RoleServer, ServiceExt,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::watch,
};

use crate::{Backend, Server};

/// Blocks until standard input has closed and every call has been answered.
pub fn serve_stdio(data: DataDir, sets: ToolSets) -> Result<()> {
    let backend = match socket::of_this_run() {
        Some(path) => Backend::supervisor(path),
        None => Backend::local(data),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let serving =
        serve_streams(Server::new(backend, sets), tokio::io::stdin(), tokio::io::stdout());
    runtime.map_err(Error::internal)?.block_on(serving)
}

/// Serves one client, a message to a line.
pub async fn serve_streams(
    server: Server,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<()> {
    let transport = Patient {
        inner: AsyncRwTransport::new_server(input, output),
        unanswered: watch::Sender::default(),
        ended: false,
    };
    match server.serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::new(
            ErrorCode::ValidationFailed,
            format!("The MCP session could not begin: {error}."),
        )
        .hint("`gate mcp` is for an MCP client to start. From a shell, use `gate call`.")),
    }
}

/// Holds back the end of the input until every request is answered. rmcp alone would wait only a
/// few seconds, and a draft takes minutes.
struct Patient<T> {
    inner: T,
    unanswered: watch::Sender<HashSet<RequestId>>,
    ended: bool,
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Patient<T> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let (sending, unanswered) = (self.inner.send(message), self.unanswered.clone());
        async move {
            let sent = sending.await;
            unanswered.send_if_modified(|ids| answered.is_some_and(|id| ids.remove(&id)));
            sent
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if !self.ended {
            if let Some(message) = self.inner.receive().await {
                self.unanswered.send_modify(|ids| track(ids, &message));
                return Some(message);
            }
            self.ended = true;
        }
        // It fails only when the sender is gone, and `self` holds that.
        let _ = self.unanswered.subscribe().wait_for(HashSet::is_empty).await;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

fn track(unanswered: &mut HashSet<RequestId>, message: &ClientJsonRpcMessage) {
    match message {
        JsonRpcMessage::Request(request) => {
            unanswered.insert(request.id.clone());
        }
        JsonRpcMessage::Notification(message) => {
            // A cancelled request gets no answer.
            if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                && let Some(id) = &cancelled.params.request_id
            {
                unanswered.remove(id);
            }
        }
        _ => {}
    }
}

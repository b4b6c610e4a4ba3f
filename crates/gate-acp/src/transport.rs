//! Carries the protocol's lines, and keeps from it whatever else an agent prints.

use std::io;

use agent_client_protocol::Lines;
use futures::{Sink, Stream};
use gate_providers::{MAX_EVENT_BYTES, bridge::Event};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::Emit;

pub(crate) fn lines(
    from_agent: impl AsyncRead + Send + Unpin + 'static,
    to_agent: impl AsyncWrite + Send + Unpin + 'static,
    emit: Emit,
) -> Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>
{
    let outgoing = futures::sink::unfold(to_agent, async |mut pipe, line: String| {
        pipe.write_all((line + "\n").as_bytes()).await?;
        pipe.flush().await.map(|()| pipe)
    });
    let incoming =
        futures::stream::unfold((BufReader::new(from_agent), emit), async |(mut pipe, emit)| {
            let message = next_message(&mut pipe, &emit).await.transpose()?;
            // The library queues without limit, so it must get to handle each message before the next.
            tokio::task::yield_now().await;
            Some((message, (pipe, emit)))
        });
    Lines::new(outgoing, incoming)
}

async fn next_message(
    pipe: &mut BufReader<impl AsyncRead + Unpin>,
    emit: &Emit,
) -> io::Result<Option<String>> {
    loop {
        let mut line = read_piece(pipe).await?;
        if line.is_empty() {
            return Ok(None);
        }
        let is_json = line.trim_start().starts_with('{');
        if is_cut(&line) {
            let limit = MAX_EVENT_BYTES >> 20;
            // The agent would wait for ever for the answer to a request that was dropped.
            if is_json && !line.contains(r#""session/update""#) {
                return Err(io::Error::other(format!(
                    "the agent sent a message of over {limit} MiB"
                )));
            }
            while is_cut(&line) {
                line = read_piece(pipe).await?;
            }
            emit(Event::Notice {
                text: format!("A line of over {limit} MiB from the agent was left out."),
            });
        } else if is_json && line.contains(r#""jsonrpc""#) {
            return Ok(Some(line));
        } else if !line.trim().is_empty() {
            emit(Event::Raw { text: line.trim_end().into() });
        }
    }
}

async fn read_piece(pipe: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut piece = Vec::new();
    pipe.take(MAX_EVENT_BYTES as u64).read_until(b'\n', &mut piece).await?;
    Ok(String::from_utf8(piece)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into()))
}

fn is_cut(piece: &str) -> bool {
    piece.len() >= MAX_EVENT_BYTES && !piece.ends_with('\n')
}

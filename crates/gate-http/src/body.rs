//! Reading a request's body, within the limit.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use futures::StreamExt;
use gate_schema::{Error, ErrorCode, Result};
use serde_json::json;
use tokio::time::timeout;

const READ_TIME: Duration = Duration::from_secs(60);
const DISCARD_TIME: Duration = Duration::from_secs(2);

pub async fn read(body: Body, limit: usize) -> Result<Bytes> {
    let cut_off = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorCode::InvalidJson, format!("The body did not arrive whole: {cause}."))
    };
    let reading = async {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| cut_off(&error))?;
            if bytes.len() + chunk.len() > limit {
                discard(chunks).await;
                let message = format!("The body is over the limit of {limit} bytes.");
                return Err(Error::new(ErrorCode::PayloadTooLarge, message)
                    .details(json!({ "limit": limit })));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes.into())
    };
    timeout(READ_TIME, reading).await.map_err(|elapsed| cut_off(&elapsed))?
}

/// A client that is still sending when the connection closes sees a reset, and not the refusal.
pub async fn discard(mut chunks: BodyDataStream) {
    let draining = async { while let Some(Ok(_)) = chunks.next().await {} };
    let _ = timeout(DISCARD_TIME, draining).await;
}

use std::sync::{Arc, mpsc};

use gate_providers::bridge::{Event, Job};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

pub struct Agent {
    pipe: Arc<tokio::sync::Mutex<BufReader<DuplexStream>>>,
    /// The id of the request that is to be answered next.
    request: Value,
}

/// Every event of a conversation with the script, the ending last.
pub async fn talk(job: Job, script: impl AsyncFnOnce(Agent)) -> Vec<Event> {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let (from_agent, to_agent) = tokio::io::split(ours);
    // The pipe outlives the script, as a real agent outlives its answer.
    let pipe = Arc::new(tokio::sync::Mutex::new(BufReader::new(theirs)));
    let (sender, events) = mpsc::channel();
    let emit = Arc::new(move |event| sender.send(event).unwrap());
    let bridge =
        gate_acp::converse(&job, "/repo".into(), "Do it".into(), from_agent, to_agent, emit);
    let (ending, ()) =
        tokio::join!(bridge, script(Agent { pipe: pipe.clone(), request: Value::Null }));
    events.try_iter().chain([ending]).collect()
}

impl Agent {
    pub async fn print(&mut self, bytes: &[u8]) {
        self.pipe.lock().await.write_all(bytes).await.unwrap();
    }

    pub async fn hang_up(&mut self) {
        self.pipe.lock().await.shutdown().await.unwrap();
    }

    async fn send(&mut self, message: Value) {
        let mut framed = json!({"jsonrpc": "2.0"});
        framed.as_object_mut().unwrap().extend(message.as_object().unwrap().clone());
        self.print(format!("{framed}\n").as_bytes()).await;
    }

    async fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.pipe.lock().await.read_line(&mut line).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Returns the request's parameters.
    pub async fn expect(&mut self, method: &str) -> Value {
        let mut request = self.receive().await;
        assert_eq!(request["method"], method);
        self.request = request["id"].take();
        request["params"].take()
    }

    pub async fn reply(&mut self, key: &str, value: Value) {
        self.send(json!({"id": self.request, key: value})).await;
    }

    pub async fn answer(&mut self, method: &str, result: Value) -> Value {
        let parameters = self.expect(method).await;
        self.reply("result", result).await;
        parameters
    }

    pub async fn initialize(&mut self, capabilities: Value) {
        self.answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": capabilities}))
            .await;
    }

    pub async fn reach_prompt(&mut self) {
        self.initialize(json!({})).await;
        self.answer("session/new", json!({"sessionId": "s1"})).await;
        self.expect("session/prompt").await;
    }

    pub async fn update(&mut self, update: Value) {
        self.send(
            json!({"method": "session/update", "params": {"sessionId": "s1", "update": update}}),
        )
        .await;
    }

    pub async fn say(&mut self, text: &str) {
        self.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}})).await;
    }

    /// Asks for permission, and returns the kind of option that was chosen.
    pub async fn ask(&mut self, call: Value) -> Value {
        let kinds = ["allow_always", "reject_always", "allow_once", "reject_once"];
        let options =
            kinds.map(|kind| json!({"optionId": kind, "name": "An option", "kind": kind}));
        let params = json!({"sessionId": "s1", "toolCall": call, "options": options});
        self.send(json!({"id": 1, "method": "session/request_permission", "params": params})).await;
        self.receive().await["result"]["outcome"]["optionId"].take()
    }

    pub async fn end_turn(&mut self) {
        self.reply("result", json!({"stopReason": "end_turn"})).await;
    }
}

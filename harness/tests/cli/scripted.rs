//! A stand-in for Ollama on loopback, whose replies a test writes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

/// One chat request.
#[derive(Clone)]
pub(crate) struct Chat(pub(crate) Value);

pub(crate) enum Says {
    Text(String),
    CutOff(&'static str),
    Status(u16, &'static str),
    Raw(&'static str),
    After(Duration, Box<Says>),
}

#[derive(Clone)]
pub(crate) struct Scripted {
    pub(crate) url: String,
    /// The entry that `/api/tags` lists, and the server's version. A test may change either.
    pub(crate) model: Arc<Mutex<Value>>,
    chats: Arc<Mutex<Vec<Chat>>>,
}

pub(crate) fn says(text: impl ToString) -> Says {
    Says::Text(text.to_string())
}

impl Chat {
    fn contents(&self) -> Vec<&str> {
        self.0["messages"].as_array().unwrap().iter().map(|message| message["content"].as_str().unwrap()).collect()
    }

    pub(crate) fn system(&self) -> &str {
        self.contents()[0]
    }

    pub(crate) fn last(&self) -> &str {
        self.contents().pop().unwrap()
    }

    pub(crate) fn is_reflection(&self) -> bool {
        self.0["format"]["properties"].get("diagnosis").is_some()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0["options"]["seed"].as_u64().unwrap()
    }
}

impl Scripted {
    pub(crate) fn start(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Arc::new(Mutex::new(json!({"name": "scripted:latest", "digest": "d1", "version": "0.24.0"})));
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), model, chats: Arc::default() };
        let (serving, script) = (server.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (serving, script) = (serving.clone(), script.clone());
                // An error here is the client hanging up, which some tests intend.
                std::thread::spawn(move || serving.serve(&stream, &*script));
            }
        });
        server
    }

    fn serve(&self, mut stream: &TcpStream, script: &dyn Fn(&Chat) -> Says) -> std::io::Result<()> {
        let mut reader = BufReader::new(stream);
        loop {
            let head: Vec<String> =
                reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let Some(route) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                return Ok(());
            };
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            reader.read_exact(&mut body)?;
            let model = self.model.lock().unwrap().clone();
            let (status, body) = match route {
                "/api/version" => (200, json!({"version": model["version"]}).to_string()),
                "/api/tags" => (200, json!({"models": [model]}).to_string()),
                "/api/chat" => {
                    let chat = Chat(serde_json::from_slice(&body)?);
                    self.chats.lock().unwrap().push(chat.clone());
                    wire(script(&chat))
                }
                _ => (404, String::new()),
            };
            let head = format!("HTTP/1.1 {status} Scripted\r\nlocation: /api/chat\r\ncontent-length: {}", body.len());
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        }
    }

    pub(crate) fn chats(&self) -> Vec<Chat> {
        self.chats.lock().unwrap().clone()
    }
}

fn wire(says: Says) -> (u16, String) {
    let done = |text: &str, reason| {
        (
            200,
            json!({"message": {"role": "assistant", "content": text}, "done": true, "done_reason": reason}).to_string(),
        )
    };
    match says {
        Says::Text(text) => done(&text, "stop"),
        Says::CutOff(text) => done(text, "length"),
        Says::Status(status, error) => (status, json!({"error": error}).to_string()),
        Says::Raw(body) => (200, body.into()),
        Says::After(pause, then) => {
            std::thread::sleep(pause);
            wire(*then)
        }
    }
}

//! A stand-in for Ollama and for llama-server on loopback, whose replies a test writes.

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
    Json(u16, Value),
    /// A 429 with this `Retry-After`.
    Wait(&'static str),
    HangsUp,
    After(Duration, Box<Says>),
}

#[derive(Clone)]
pub(crate) struct Scripted {
    pub(crate) url: String,
    /// The entry that `/api/tags` lists, and how the server behaves. A test may `set` any of it. A key
    /// that is a route holds the answer to that route.
    model: Arc<Mutex<Value>>,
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

    /// Each message as the first letter of its role, and its text.
    pub(crate) fn turns(&self) -> Vec<String> {
        let roles =
            self.0["messages"].as_array().unwrap().iter().map(|message| &message["role"].as_str().unwrap()[..1]);
        roles.zip(self.contents()).map(|(role, text)| format!("{role}: {}", text.trim())).collect()
    }

    pub(crate) fn is_reflection(&self) -> bool {
        self.0["format"]["properties"].get("diagnosis").is_some()
    }

    pub(crate) fn model(&self) -> &str {
        self.0["model"].as_str().unwrap()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0["options"]["seed"].as_u64().unwrap()
    }
}

impl Scripted {
    pub(crate) fn start(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Self {
        Self::over("http", |stream| stream, script)
    }

    /// With the certificate that it made for itself.
    #[expect(deprecated, reason = "ring is the provider that reqwest links")]
    pub(crate) fn encrypted(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = rustls::pki_types::PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![made.cert.der().clone()], key).unwrap());
        let wrap =
            move |stream| rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream);
        (Self::over("https", wrap, script), made.cert.pem())
    }

    fn over<S: Read + Write + Send + 'static>(
        scheme: &str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        script: impl Fn(&Chat) -> Says + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Arc::new(Mutex::new(json!({"name": "scripted:latest", "digest": "d1", "version": "0.24.0"})));
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let server = Self { url, model, chats: Arc::default() };
        let (serving, script) = (server.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().map(wrap) {
                let (serving, script) = (serving.clone(), script.clone());
                // An error here is the client hanging up, which some tests intend.
                std::thread::spawn(move || serving.serve(stream, &*script));
            }
        });
        server
    }

    fn serve(&self, stream: impl Read + Write, script: &dyn Fn(&Chat) -> Says) -> std::io::Result<()> {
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
            let key_header = model["key_header"].as_str().unwrap_or("authorization: Bearer ");
            let key = head.iter().find_map(|line| line.strip_prefix(key_header));
            let mut headers = String::from("location: /api/chat\r\n");
            let reply = match route {
                _ if model["key"].as_str() != key => Some((401, json!({"error": format!("not {key:?}")}).to_string())),
                _ if model["is_down"] == true => None,
                _ if !model[route].is_null() => Some((200, model[route].to_string())),
                "/api/version" => Some((200, json!({"version": model["version"]}).to_string())),
                "/api/tags" => Some((200, json!({"models": [model, {"name": "old", "digest": "d0"}]}).to_string())),
                // A text is near another when they share letters.
                "/api/embed" => {
                    let asked: Value = serde_json::from_slice(&body)?;
                    let letters = |text: &Value| {
                        ('a'..='z').map(|c| text.as_str().unwrap().matches(c).count()).collect::<Vec<_>>()
                    };
                    let vectors: Vec<_> = asked["input"].as_array().unwrap().iter().map(letters).collect();
                    self.set("embedded", model["embedded"].as_u64().unwrap_or(0) + vectors.len() as u64);
                    Some((200, json!({"embeddings": vectors}).to_string()))
                }
                "/v1/models" => {
                    let listed = json!({"id": "scripted", "owned_by": model["owner"], "meta": {"size": model["size"]}});
                    Some((200, json!({"data": [listed]}).to_string()))
                }
                _ if ["/api/chat", model["chat_route"].as_str().unwrap_or("/v1/chat/completions")].contains(&route) => {
                    let chat = Chat(serde_json::from_slice(&body)?);
                    self.chats.lock().unwrap().push(chat.clone());
                    let said = script(&chat);
                    if let Says::Wait(wait) = said {
                        headers += &format!("retry-after: {wait}\r\n");
                    }
                    wire(said, route == "/api/chat")
                }
                _ => Some((404, String::new())),
            };
            let Some((status, body)) = reply else {
                return Ok(());
            };
            let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}", body.len());
            reader.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        }
    }

    pub(crate) fn set(&self, key: &str, value: impl Into<Value>) {
        self.model.lock().unwrap()[key] = value.into();
    }

    pub(crate) fn get(&self, key: &str) -> Value {
        self.model.lock().unwrap()[key].clone()
    }

    pub(crate) fn chats(&self) -> Vec<Chat> {
        self.chats.lock().unwrap().clone()
    }
}

fn wire(says: Says, is_ollama: bool) -> Option<(u16, String)> {
    let done = |text: &str, reason| {
        let message = json!({"role": "assistant", "content": text});
        let reply = match is_ollama {
            true => {
                json!({"message": message, "done": true, "done_reason": reason, "prompt_eval_count": 9, "eval_count": text.split(' ').count()})
            }
            false => json!({"choices": [{"message": message, "finish_reason": reason}]}),
        };
        Some((200, reply.to_string()))
    };
    match says {
        Says::Text(text) => done(&text, "stop"),
        Says::CutOff(text) => done(text, "length"),
        Says::Status(status, error) if is_ollama => Some((status, json!({"error": error}).to_string())),
        Says::Status(status, error) => Some((status, json!({"error": {"message": error}}).to_string())),
        Says::Raw(body) => Some((200, body.into())),
        Says::Json(status, body) => Some((status, body.to_string())),
        Says::Wait(_) => wire(Says::Status(429, "rate limited"), is_ollama),
        Says::HangsUp => None,
        Says::After(pause, then) => {
            std::thread::sleep(pause);
            wire(*then, is_ollama)
        }
    }
}

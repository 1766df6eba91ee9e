//! Another program, spoken to in JSON Lines: one request on its stdin, one reply on its stdout.

use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use munshi_agent::internal::Breaker;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};

use super::text::{clipped, plain_text};

const MAX_LINE_BYTES: u64 = 16 << 20;
const STDERR_KEPT_BYTES: usize = 400;
/// For a process to end by itself, once its stdin is closed or its stdout has.
const GRACE: Duration = Duration::from_secs(2);
/// For reading what a process wrote before it ended. Its pipes stay open for as long as any of its children lives, so
/// their closing cannot be waited for.
const LAST_OUTPUT: Duration = Duration::from_millis(200);
/// The shell's codes for a command that it cannot run, or cannot find.
const CANNOT_START: [i32; 2] = [126, 127];

/// A shell command, and the processes that run it: one for each request in flight. They end when
/// the last clone is dropped.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Program(Arc<Pool>);

struct Pool {
    command: String,
    idle: Mutex<Vec<Process>>,
    breaker: Breaker<String>,
    cannot_start: OnceLock<String>,
}

struct Process {
    child: Child,
    group: Option<u32>,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    end_of_stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: tokio::task::JoinHandle<()>,
}

enum Trouble {
    Ended,
    Other(String),
}

impl From<String> for Program {
    fn from(command: String) -> Self {
        let (idle, breaker, cannot_start) = Default::default();
        Self(Arc::new(Pool { command, idle, breaker, cannot_start }))
    }
}

impl From<Program> for String {
    fn from(program: Program) -> Self {
        program.0.command.clone()
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.0.command == other.0.command
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cmd:{}", self.0.command)
    }
}

impl Program {
    /// Nothing is started until it is first asked.
    pub fn new(command: impl Into<String>) -> Self {
        command.into().into()
    }

    /// Reads `cmd:COMMAND`.
    pub(crate) fn named_by(text: &str) -> Option<Self> {
        text.strip_prefix("cmd:").map(str::trim).filter(|command| !command.is_empty()).map(Self::new)
    }

    /// Why the shell could not run the command at all.
    pub(crate) fn cannot_start(&self) -> Option<&String> {
        self.0.cannot_start.get()
    }

    /// The reply to `request`, which must repeat its `id`. A process that fails is replaced.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, request: &Value, deadline: Duration) -> Result<T, String> {
        if let Some(last) = self.0.breaker.tripped() {
            return Err(format!("not sent, since the program keeps failing; its last failure was: {last}"));
        }
        let reply = self.0.exchange(request, deadline).await.map_err(|problem| format!("{self:?} {problem}"));
        self.0.breaker.record(reply.as_ref().err().cloned());
        let reply = reply?;
        if !reply["error"].is_null() {
            return Err(format!("{self:?} reported an error: {}", clipped(&plain_text(&reply["error"]), 300)));
        }
        T::deserialize(reply).map_err(|error| format!("{self:?} gave a reply of the wrong shape: {error}"))
    }
}

impl Pool {
    async fn exchange(&self, request: &Value, deadline: Duration) -> Result<Value, String> {
        let mut waiting = self.idle().pop();
        loop {
            let was_idle = waiting.is_some();
            let mut process = waiting.take().map_or_else(|| Process::start(&self.command), Ok)?;
            match timeout(deadline, process.exchange(request)).await {
                Ok(Ok(reply)) => {
                    self.idle().push(process);
                    return Ok(reply);
                }
                // It may have died between cases, which is not this case's doing.
                Ok(Err(Trouble::Ended)) if was_idle => {}
                Ok(Err(Trouble::Ended)) => return Err(self.cause_of_death(process).await),
                Ok(Err(Trouble::Other(problem))) => return Err(problem),
                Err(_) => {
                    let advice = "flush stdout after each reply, or raise --timeout";
                    return Err(format!("timed out: it gave no reply in {} s; {advice}", deadline.as_secs()));
                }
            }
        }
    }

    async fn cause_of_death(&self, mut process: Process) -> String {
        let status = timeout(GRACE, process.child.wait()).await.ok().and_then(Result::ok);
        process.kill();
        let _ = timeout(LAST_OUTPUT, &mut process.stderr_reader).await;
        let said = process.end_of_stderr.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let said = String::from_utf8_lossy(&said);
        let how = status.map_or("it closed its stdout".into(), |status| status.to_string());
        let cause = format!("ended without a reply ({how}): {}", clipped(&said, STDERR_KEPT_BYTES));
        if status.and_then(|status| status.code()).is_some_and(|code| CANNOT_START.contains(&code)) {
            self.cannot_start.get_or_init(|| format!("cmd:{} cannot be started: {}", self.command, said.trim()));
        }
        cause.trim_end_matches([':', ' ']).into()
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Closing stdin asks a process to end, and lets it save its logs first.
impl Drop for Pool {
    fn drop(&mut self) {
        let (mut idle, asked) = (self.idle(), Instant::now());
        idle.iter_mut().for_each(|process| process.stdin = None);
        while asked.elapsed() < GRACE && idle.iter_mut().any(|process| matches!(process.child.try_wait(), Ok(None))) {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Process {
    fn start(text: &str) -> Result<Self, String> {
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        let mut command = Command::new(shell);
        command.args([flag, text]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In a group of its own, so that a time-out ends whatever the command has started too.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().map_err(|error| format!("cannot be started: {error}"))?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err("has no stdout".into());
        };
        let (stdin, stdout, end_of_stderr) = (child.stdin.take(), BufReader::new(stdout), Arc::default());
        let stderr_reader = tokio::spawn(keep_end(stderr, Arc::clone(&end_of_stderr)));
        Ok(Self { group: child.id(), child, stdin, stdout, end_of_stderr, stderr_reader })
    }

    async fn exchange(&mut self, request: &Value) -> Result<Value, Trouble> {
        let stdin = self.stdin.as_mut().ok_or(Trouble::Ended)?;
        let ended = async {
            let _ = self.child.wait().await;
            sleep(LAST_OUTPUT).await;
        };
        let (request_line, mut line) = (format!("{request}\n"), Vec::new());
        // Whether the write fails depends on how soon a dying process dies, so only what it wrote decides the outcome.
        let conversation =
            async { tokio::join!(stdin.write_all(request_line.as_bytes()), read_line(&mut self.stdout, &mut line)) };
        tokio::select! {
            biased;
            _ = conversation => {}
            () = ended => {}
        }
        if line.len() as u64 >= MAX_LINE_BYTES {
            return Err(Trouble::Other(format!("wrote a line of over {} MB", MAX_LINE_BYTES >> 20)));
        }
        if line.trim_ascii().is_empty() {
            return Err(Trouble::Ended);
        }
        // Without the id, one stray line would give every later case its neighbour's answer.
        let problem = match serde_json::from_slice::<Value>(&line) {
            Ok(reply) if reply["id"] == request["id"] => return Ok(reply),
            Ok(_) => "lacks the request's id".into(),
            Err(error) => format!("is not JSON ({error})"),
        };
        let line = clipped(&String::from_utf8_lossy(&line), 120);
        Err(Trouble::Other(format!("wrote {line:?}, which {problem}; write only replies there, and log to stderr")))
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.group.take().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        self.stderr_reader.abort();
    }
}

/// Reads into `line` up to the end of the first line that is not blank, the end of the output, or the size limit.
async fn read_line(stdout: &mut BufReader<ChildStdout>, line: &mut Vec<u8>) {
    let mut limited = stdout.take(MAX_LINE_BYTES);
    while line.trim_ascii().is_empty() && matches!(limited.read_until(b'\n', line).await, Ok(1..)) {}
}

/// Reads all of stderr, since a full pipe would block the writer, and keeps the last of it.
async fn keep_end(mut stderr: ChildStderr, kept: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 8192];
    while let Ok(bytes @ 1..) = stderr.read(&mut chunk).await {
        let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend_from_slice(&chunk[..bytes]);
        let excess = kept.len().saturating_sub(STDERR_KEPT_BYTES);
        kept.drain(..excess);
    }
}

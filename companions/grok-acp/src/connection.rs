//! The ACP client of one engine process. The caller runs the process and carries its bytes.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use agent_client_protocol::{
    self as acp, Agent, Client, ErrorCode, JsonRpcRequest, Lines, UntypedMessage,
    schema::ProtocolVersion,
    v1::{
        ConnectionTo, Responder,
        schema::{
            AgentCapabilities, AuthenticateRequest, ClientCapabilities, FileSystemCapabilities, Implementation,
            InitializeRequest, SessionNotification, SessionUpdate,
        },
    },
};
use dsh_kit::{redact::Redactor, text::plain_output};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{
    sync::{SetOnce, mpsc},
    time::timeout,
};

use crate::{
    error::{Error, Result},
    grok,
    profile::Profile,
    requests,
    session::Session,
    wire,
};

/// Reads of the pipe that may wait to be parsed before the process is made to wait.
const READS_AHEAD: usize = 4;
const MOST_EARLY_UPDATES: usize = 64;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Handshake {
    pub version: Option<String>,
    pub images: bool,
    pub resumes: bool,
    /// Why authentication failed. A session may open all the same.
    pub warning: Option<String>,
}

pub struct Connection {
    pub profile: Profile,
    output: mpsc::Sender<Vec<u8>>,
    input: tokio::sync::Mutex<mpsc::UnboundedReceiver<String>>,
    peer: SetOnce<ConnectionTo<Agent>>,
    capabilities: OnceLock<AgentCapabilities>,
    sessions: Mutex<Sessions>,
    drained: SetOnce<()>,
    /// Why it ended.
    ended: SetOnce<String>,
}

#[derive(Default)]
struct Sessions {
    /// A subagent's id leads to its parent's session.
    open: HashMap<String, Weak<Session>>,
    /// An engine may speak of a new session before it has told us the session's id.
    early: Vec<(String, SessionUpdate)>,
}

impl Connection {
    /// The future is the client itself, and ends after [`Self::end`].
    pub fn new(profile: Profile) -> (Arc<Self>, impl Future<Output = ()> + Send) {
        let (output, from_engine) = mpsc::channel(READS_AHEAD);
        let (to_engine, input) = mpsc::unbounded_channel();
        let connection = Arc::new(Self {
            profile,
            output,
            input: input.into(),
            peer: SetOnce::new(),
            capabilities: OnceLock::new(),
            sessions: Mutex::default(),
            drained: SetOnce::new(),
            ended: SetOnce::new(),
        });
        (Arc::clone(&connection), connection.run(from_engine, to_engine))
    }

    async fn run(self: Arc<Self>, from_engine: mpsc::Receiver<Vec<u8>>, to_engine: mpsc::UnboundedSender<String>) {
        let sink = futures::sink::unfold(to_engine, |to_engine, line: String| async move {
            to_engine.send(line + "\n").map(|()| to_engine).map_err(io::Error::other)
        });
        let client = Client
            .v1()
            .on_receive_notification(
                async |message: UntypedMessage, _| {
                    self.notified(message);
                    Ok(())
                },
                acp::on_receive_notification!(),
            )
            .on_receive_request(
                async |message: UntypedMessage, responder: Responder, _| {
                    let reply = requests::answer(&self, message);
                    tokio::spawn(async move { responder.respond_with_result(reply.await) });
                    Ok(())
                },
                acp::on_receive_request!(),
            )
            .connect_with(Lines::new(sink, wire::lines(from_engine)), async |peer: ConnectionTo<Agent>| {
                _ = self.peer.set(peer);
                std::future::pending::<acp::Result<()>>().await
            });
        tokio::select! {
            Err(error) = client => self.end(&format!("broke the protocol: {}", describe(&error))),
            _ = self.ended.wait() => {}
        }
    }

    /// Takes what the process printed.
    pub async fn feed(&self, bytes: Vec<u8>) {
        _ = self.output.send(bytes).await;
    }

    /// Once the process has gone: returns when all that it printed has reached the sessions.
    pub async fn drain(&self) {
        self.feed(Vec::new()).await;
        tokio::select! {
            () = self.drained.wait() => {}
            _ = self.ended.wait() => {}
        }
    }

    /// What to write to the process next; none once the connection has ended.
    pub async fn next_input(&self) -> Option<String> {
        self.input.lock().await.recv().await
    }

    /// Fails all that waits for the engine. `cause` completes a sentence that begins with the engine's name.
    pub fn end(&self, cause: &str) {
        _ = self.ended.set(self.presentable(cause));
        let sessions = std::mem::take(&mut self.sessions.lock().open);
        sessions.values().filter_map(Weak::upgrade).for_each(|session| session.close());
    }

    pub async fn handshake(&self) -> Result<Handshake> {
        let files = FileSystemCapabilities::new().read_text_file(true).write_text_file(true);
        // Without this, Claude Code and Codex keep a command's exit code to themselves.
        let meta = json!({ "terminal_output": true }).as_object().cloned();
        let request = InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(ClientCapabilities::new().fs(files).meta(meta))
            .client_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")));
        let reply = self.call(request).await?;
        if reply.protocol_version != ProtocolVersion::V1 {
            return Err(Error::Protocol { engine: self.name(), version: reply.protocol_version.to_string() });
        }
        let is_offered = |id: &&String| reply.auth_methods.iter().any(|method| *method.id().0 == ***id);
        let mut warning = None;
        if let Some(method) = self.profile.auth_methods.iter().find(is_offered) {
            warning = self.call(AuthenticateRequest::new(method.clone())).await.err().map(|error| error.to_string());
        }
        let version_in_meta = || Some(reply.meta.as_ref()?.get("agentVersion")?.as_str()?.to_owned());
        let capabilities = self.capabilities.get_or_init(|| reply.agent_capabilities);
        Ok(Handshake {
            version: reply.agent_info.map(|info| info.version).or_else(version_in_meta),
            images: capabilities.prompt_capabilities.image,
            resumes: self.resume_method().is_some(),
            warning,
        })
    }

    pub async fn new_session(self: &Arc<Self>, folder: PathBuf) -> Result<Arc<Session>> {
        let reply = self.call_untyped("session/new", self.opening(&folder)).await?;
        let id = reply["sessionId"].as_str().ok_or_else(|| self.failed("its new session has no id"))?;
        let session = self.register(id, folder, false);
        session.opened(&reply);
        Ok(session)
    }

    pub async fn resume_session(self: &Arc<Self>, id: &str, folder: PathBuf) -> Result<Arc<Session>> {
        let not_resumed = |cause| Error::NotResumed { engine: self.name(), cause };
        let method = self.resume_method().ok_or_else(|| not_resumed("it keeps no sessions once it stops.".into()))?;
        let mut params = self.opening(&folder);
        params["sessionId"] = id.into();
        let session = self.register(id, folder, true);
        let reply = self.call_untyped(method, params).await.map_err(|error| match error {
            Error::Failed { detail, .. } => not_resumed(format!("{}.", detail.trim_end_matches('.'))),
            other => other,
        })?;
        session.opened(&reply);
        if method == "session/load" {
            session.outwait_replay().await;
        }
        Ok(session)
    }

    fn opening(&self, folder: &Path) -> Value {
        let mut params = json!({ "cwd": folder, "mcpServers": [] });
        if self.profile.is_grok {
            params["_meta"] = grok::session_meta();
        }
        params
    }

    fn resume_method(&self) -> Option<&'static str> {
        let capabilities = self.capabilities.get()?;
        let resume = capabilities.session_capabilities.resume.as_ref().map(|_| "session/resume");
        resume.or(capabilities.load_session.then_some("session/load"))
    }

    fn register(self: &Arc<Self>, id: &str, folder: PathBuf, is_resumed: bool) -> Arc<Session> {
        let session = Arc::new(Session::new(Arc::clone(self), id.to_owned(), folder, is_resumed));
        let mut sessions = self.sessions.lock();
        sessions.early.extract_if(.., |(early, _)| early == id).for_each(|(_, update)| session.updated(update));
        sessions.open.retain(|_, session| session.strong_count() > 0);
        sessions.open.insert(id.to_owned(), Arc::downgrade(&session));
        if self.ended.initialized() {
            session.close();
        }
        session
    }

    pub fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.sessions.lock().open.get(id)?.upgrade()
    }

    fn notified(&self, UntypedMessage { method, params }: UntypedMessage) {
        if method == wire::DRAINED {
            _ = self.drained.set(());
        }
        if let Some((parent, child)) = grok::subagent(&method, &params)
            && let Some(session) = self.session(parent)
        {
            self.sessions.lock().open.insert(child.to_owned(), Arc::downgrade(&session));
        }
        let parsed = (method == "session/update").then(|| serde_json::from_value(params).ok()).flatten();
        let Some(SessionNotification { session_id, update, .. }) = parsed else { return };
        let mut sessions = self.sessions.lock();
        if let Some(session) = sessions.open.get(&*session_id.0).and_then(Weak::upgrade) {
            // Of a subagent, only what it does is shown.
            let is_a_call = matches!(update, SessionUpdate::ToolCall(_) | SessionUpdate::ToolCallUpdate(_));
            if is_a_call || session.id == *session_id.0 {
                session.updated(update);
            }
            return;
        }
        if sessions.early.len() == MOST_EARLY_UPDATES {
            sessions.early.remove(0);
        }
        sessions.early.push((session_id.to_string(), update));
    }

    pub fn capabilities(&self) -> Option<&AgentCapabilities> {
        self.capabilities.get()
    }

    pub fn peer(&self) -> Option<&ConnectionTo<Agent>> {
        self.peer.get()
    }

    /// A request that the engine should answer at once.
    pub async fn call<R: JsonRpcRequest<Response: Send>>(&self, request: R) -> Result<R::Response> {
        self.call_within(Duration::from_millis(self.profile.answer_timeout_ms), request).await
    }

    pub async fn call_untyped(&self, method: &str, params: Value) -> Result<Value> {
        self.call(UntypedMessage { method: method.to_owned(), params }).await
    }

    pub async fn call_within<R: JsonRpcRequest<Response: Send>>(
        &self,
        waited: Duration,
        request: R,
    ) -> Result<R::Response> {
        let hung = Error::Hung { engine: self.name(), method: request.method().to_owned(), waited };
        let reply = async { self.peer.wait().await.send_request(request).block_task().await };
        timeout(waited, self.reply(reply)).await.unwrap_or(Err(hung))
    }

    /// Waits for a reply for as long as the process lives.
    pub async fn reply<T>(&self, reply: impl Future<Output = acp::Result<T>>) -> Result<T> {
        let error = tokio::select! {
            biased;
            reply = reply => match reply {
                Ok(reply) => return Ok(reply),
                Err(error) => Some(error),
            },
            _ = self.ended.wait() => None,
        };
        Err(match error.filter(|error| !self.ended.initialized() && !acp::is_connection_terminated(error)) {
            Some(error) if error.code == ErrorCode::AUTH_REQUIRED => Error::LoggedOut {
                engine: self.name(),
                detail: self.presentable(&describe(&error)),
                advice: self.profile.login.clone(),
            },
            Some(error) => self.failed(&describe(&error)),
            None => Error::Gone { engine: self.name(), cause: self.ended.wait().await.clone() },
        })
    }

    pub fn name(&self) -> String {
        self.profile.name.clone()
    }

    pub fn failed(&self, detail: &str) -> Error {
        Error::Failed { engine: self.name(), detail: self.presentable(detail) }
    }

    /// Errors enter the session's log, and an engine may quote its key in one.
    fn presentable(&self, text: &str) -> String {
        let plain = io::read_to_string(plain_output(text.as_bytes())).unwrap_or_default();
        Redactor::new(&self.profile.secrets).clean(&plain).to_string()
    }
}

fn describe(acp::Error { message, data, .. }: &acp::Error) -> String {
    let Some(data) = data else { return message.clone() };
    let said = [data, &data["message"], &data["detail"], &data["details"]].into_iter().find_map(Value::as_str);
    format!("{}: {}", message.trim_end_matches('.'), said.map_or_else(|| data.to_string(), str::to_owned))
}

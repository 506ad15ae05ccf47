//! Actions and MCP: thin faces over `review`, served on 127.0.0.1 by threads of their own.

mod actions;
mod app;
mod connections;
mod mcp;
mod oauth;
mod openapi;
mod operations;
mod probe;
mod refusal;
mod routes;
#[cfg(test)]
mod tests;

use std::{
    io,
    net::Ipv4Addr,
    num::NonZero,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

pub use openapi::openapi;
use parking_lot::Mutex;
pub use probe::{Occupant, probe};
use tokio::{
    net::{TcpListener, TcpSocket},
    runtime,
    sync::oneshot,
};

use self::app::App;
use crate::{
    access::{self, Access, Bearer},
    review::Review,
};

/// The least time between two writes of the access log.
const LOG_PAUSE: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("port {0} is in use; stop the program that holds it, or choose another port")]
    PortInUse(u16),
    #[error("can't listen on port {port}: {source}")]
    Listen { port: u16, source: io::Error },
    #[error(transparent)]
    Access(#[from] access::Error),
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::PortInUse(_) => "port_in_use",
            Self::Listen { .. } => "listen_failed",
            Self::Access(error) => error.code(),
        }
    }
}

/// Dropping it stops the server too, but only `stop` waits until the port is free.
pub struct Server {
    app: Arc<App>,
    running: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn listen(review: Arc<Review>, port: u16, bearer: &str) -> Result<Self, Error> {
        let bearer = Bearer::new(bearer)?;
        let failed = |source: io::Error| match source.kind() {
            io::ErrorKind::AddrInUse => Error::PortInUse(port),
            _ => Error::Listen { port, source },
        };
        let runtime = OwnRuntime::new().map_err(failed)?;
        let listener = runtime.bind(port).map_err(failed)?;
        let access = Access::new(review.store_dir());
        let port = listener.local_addr().map_err(failed)?.port();
        // Only now: a process that lost the port must not end the grants of the one that holds it.
        access.keep_only_grants_of(port, &bearer)?;
        let app = Arc::new(App::new(review, access, port, bearer));
        let (stop, stopped) = oneshot::channel();
        let served = Arc::clone(&app);
        let thread = thread::Builder::new().name("gpt-bridge-server".into()).spawn(move || {
            let serving = runtime.get().spawn(connections::serve(listener, routes::router(&served), stopped));
            runtime.get().block_on(async {
                tokio::select! {
                    _ = serving => {}
                    () = keep_saving_log(&served) => {}
                }
            });
            drop(runtime);
            _ = served.recorder.save(&served.access);
        });
        Ok(Self { app, running: Mutex::new(Some((stop, thread.map_err(failed)?))) })
    }

    pub fn port(&self) -> u16 {
        self.app.port
    }

    /// From this call on, the old Bearer and every grant made under it are refused. It waits for no disk.
    pub fn set_bearer(&self, bearer: &str) -> Result<(), Error> {
        let bearer = Bearer::new(bearer)?;
        let replaced = self.app.replace_bearer(bearer);
        if replaced != bearer {
            let app = Arc::clone(&self.app);
            // If this fails the grants are still refused, and the next start clears them.
            thread::spawn(move || app.access.end_grants_of(&replaced));
        }
        Ok(())
    }

    pub fn stop(&self) {
        // Held to the end, so that a second caller also returns only once the port is free.
        let mut running = self.running.lock();
        if let Some((stop, thread)) = running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

/// Runs on a thread that serves no request, so it may wait for the disk.
async fn keep_saving_log(app: &App) {
    loop {
        app.recorder.changed().await;
        // What could not be saved stays in the recorder for the next round.
        _ = app.recorder.save(&app.access);
        tokio::time::sleep(LOG_PAUSE).await;
    }
}

/// A runtime that, when dropped, does not wait for a long search to end.
struct OwnRuntime(Option<runtime::Runtime>);

impl OwnRuntime {
    fn new() -> io::Result<Self> {
        let workers = thread::available_parallelism().map_or(2, NonZero::get).clamp(2, 4);
        let mut builder = runtime::Builder::new_multi_thread();
        Ok(Self(Some(builder.worker_threads(workers).thread_name("gpt-bridge-http").enable_all().build()?)))
    }

    fn get(&self) -> &runtime::Runtime {
        self.0.as_ref().expect("taken only when dropped")
    }

    fn bind(&self, port: u16) -> io::Result<TcpListener> {
        let _entered = self.get().enter();
        let socket = TcpSocket::new_v4()?;
        // Unix needs this to rebind at once. On Windows it would let two programs share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
        socket.listen(1024)
    }
}

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

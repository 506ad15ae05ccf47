//! Accepts connections and keeps their number bounded. Room is made by closing the oldest that never
//! showed a valid token, so strangers who hold sockets open displace only each other.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::Router;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Notify, oneshot},
    task::JoinHandle,
    time::{MissedTickBehavior, interval, sleep, timeout},
};

/// We share DSH's file descriptors, so it must never run out because of us.
const MAX_CONNECTIONS: usize = 1024;
const MAX_STRANGERS: usize = 512;
const MAX_HEAD_BYTES: usize = 32 * 1024;
const FIRST_REQUEST_SECONDS: u32 = 10;
/// Longer than the 90 s for which cloudflared keeps an idle connection, so it never picks one that we are closing.
const NEXT_REQUEST_SECONDS: u32 = 120;
const DRAIN: Duration = Duration::from_millis(500);

/// What the handlers and the accepting task both know of a connection.
pub struct Link {
    trusted: AtomicBool,
    /// Counted down by the accepting task, which spares each request a timer.
    seconds_left: AtomicU32,
    finish: Notify,
}

impl Link {
    pub fn trust(&self) {
        self.trusted.store(true, Relaxed);
    }
}

/// Dropping it closes the socket.
struct Connection {
    link: Arc<Link>,
    task: JoinHandle<()>,
}

impl Connection {
    fn open(stream: TcpStream, router: Router) -> Self {
        let link =
            Arc::new(Link { trusted: false.into(), seconds_left: FIRST_REQUEST_SECONDS.into(), finish: Notify::new() });
        Self { task: tokio::spawn(converse(stream, router, Arc::clone(&link))), link }
    }

    fn is_stranger(&self) -> bool {
        !self.link.trusted.load(Relaxed)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub async fn serve(listener: TcpListener, router: Router, mut stopped: oneshot::Receiver<()>) {
    let mut open: Vec<Connection> = Vec::new();
    let mut second = interval(Duration::from_secs(1));
    second.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = &mut stopped => break,
            _ = second.tick(), if !open.is_empty() => {
                open.retain(|connection| {
                    !connection.task.is_finished() && connection.link.seconds_left.fetch_sub(1, Relaxed) > 0
                });
            }
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    make_room(&mut open);
                    open.push(Connection::open(stream, router.clone()));
                }
                // Most likely the process is out of file descriptors, and asking again at once would spin.
                Err(_) => sleep(Duration::from_millis(50)).await,
            },
        }
    }
    drop(listener);
    open.retain(|connection| !connection.is_stranger());
    for connection in &open {
        connection.link.finish.notify_one();
    }
    let all_finished = async {
        for connection in &mut open {
            _ = (&mut connection.task).await;
        }
    };
    _ = timeout(DRAIN, all_finished).await;
}

fn make_room(open: &mut Vec<Connection>) {
    open.retain(|connection| !connection.task.is_finished());
    let strangers = open.iter().filter(|connection| connection.is_stranger()).count();
    if strangers >= MAX_STRANGERS || open.len() >= MAX_CONNECTIONS {
        open.remove(open.iter().position(Connection::is_stranger).unwrap_or(0));
    }
}

async fn converse(stream: TcpStream, router: Router, link: Arc<Link>) {
    _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        link.seconds_left.store(NEXT_REQUEST_SECONDS, Relaxed);
        request.extensions_mut().insert(Arc::clone(&link));
        router.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .max_header_size(MAX_HEAD_BYTES)
            .max_buf_size(2 * MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service)
    );
    tokio::select! {
        _ = connection.as_mut() => return,
        () = link.finish.notified() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}

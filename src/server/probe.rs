//! Finds out who holds a port, telling it nothing.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpStream},
    time::{Duration, Instant},
};

use memchr::memmem;
use serde::Serialize;

use crate::access::{self, Access, Bearer, random_text};

/// Windows takes two seconds to report a refused connection.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Occupant {
    Free,
    /// A compatible bridge of this home, holding the Bearer if one was given.
    Ours,
    Foreign,
}

pub fn probe(access: &Access, port: u16, bearer: Option<&str>) -> access::Result<Occupant> {
    let bearer = bearer.map(Bearer::new).transpose()?;
    let stream = match TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), PATIENCE) {
        Ok(stream) => stream,
        Err(error) if error.kind() == io::ErrorKind::TimedOut => return Ok(Occupant::Foreign),
        Err(_) => return Ok(Occupant::Free),
    };
    let challenge = random_text::<32>();
    let proof = access.prove(&challenge, port, bearer.as_ref())?;
    let request =
        format!("GET /healthz?challenge={challenge} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\r\n");
    let proved = answers_with(stream, &request, &proof.bearer.unwrap_or(proof.home));
    Ok(if proved.unwrap_or(false) { Occupant::Ours } else { Occupant::Foreign })
}

/// Nobody else can know `expected`, so finding it is enough and the answer need not be parsed.
fn answers_with(mut stream: TcpStream, request: &str, expected: &str) -> io::Result<bool> {
    let deadline = Instant::now() + PATIENCE;
    stream.write_all(request.as_bytes())?;
    let (mut answer, mut filled) = ([0; 2048], 0);
    while memmem::find(&answer[..filled], expected.as_bytes()).is_none() {
        // Past the deadline this is zero, which is an error.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut answer[filled..]) {
            Ok(0) => return Ok(false),
            Ok(bytes) => filled += bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(true)
}

//! A Unix socket, or on Windows a named pipe.

pub use system::{Listener, connect};

#[cfg(unix)]
mod system {
    use std::{
        fs::Permissions,
        io,
        os::unix::fs::PermissionsExt,
        path::{Path, PathBuf},
    };

    use tempfile::TempDir;
    use tokio::net::{UnixListener, UnixStream};

    /// What fits a socket address on macOS, which has the shortest.
    const LONGEST_PATH: usize = 103;

    pub struct Listener {
        socket: UnixListener,
        pub address: PathBuf,
        _short_folder: Option<TempDir>,
    }

    impl Listener {
        pub fn bind(folder: &Path, name: &str) -> io::Result<Self> {
            let file = format!("{name}.sock");
            let private =
                || tempfile::Builder::new().prefix("dsh-bus-").permissions(Permissions::from_mode(0o700)).tempdir();
            let short_folder = (folder.join(&file).as_os_str().len() > LONGEST_PATH).then(private).transpose()?;
            let address = short_folder.as_ref().map_or(folder, TempDir::path).join(file);
            let socket = UnixListener::bind(&address)?;
            std::fs::set_permissions(&address, Permissions::from_mode(0o600))?;
            Ok(Self { socket, address, _short_folder: short_folder })
        }

        /// A connection, and the process at its other end.
        pub async fn accept(&mut self) -> io::Result<(UnixStream, Option<u32>)> {
            let (stream, _) = self.socket.accept().await?;
            let pid = stream.peer_cred()?.pid().map(i32::cast_unsigned);
            Ok((stream, pid))
        }
    }

    pub async fn connect(address: &Path) -> io::Result<UnixStream> {
        UnixStream::connect(address).await
    }
}

#[cfg(windows)]
mod system {
    use std::{
        io,
        path::{Path, PathBuf},
        time::Duration,
    };

    use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};

    const ERROR_PIPE_BUSY: i32 = 231;

    pub struct Listener {
        next: NamedPipeServer,
        pub address: PathBuf,
    }

    impl Listener {
        pub fn bind(_folder: &Path, name: &str) -> io::Result<Self> {
            let address = PathBuf::from(format!(r"\\.\pipe\dsh-peer-bus-{name}"));
            Ok(Self { next: ServerOptions::new().first_pipe_instance(true).create(&address)?, address })
        }

        pub async fn accept(&mut self) -> io::Result<(NamedPipeServer, Option<u32>)> {
            self.next.connect().await?;
            Ok((std::mem::replace(&mut self.next, ServerOptions::new().create(&self.address)?), None))
        }
    }

    /// A pipe is busy between two accepts. The caller's deadline ends the retries.
    pub async fn connect(address: &Path) -> io::Result<NamedPipeClient> {
        loop {
            match ClientOptions::new().open(address) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
                result => return result,
            }
        }
    }
}

//! Where Terraform connects: a Unix socket in a private folder, or else a loopback port.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) enum Listener {
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, tempfile::TempDir),
    Loopback(TcpListener, SocketAddr),
}

#[cfg(unix)]
const SOCKET_NAME: &str = "socket";

impl Listener {
    pub(super) async fn bind() -> io::Result<Self> {
        // A socket's path is limited to about 100 bytes, which a temporary folder can exceed.
        #[cfg(unix)]
        match Self::bind_unix() {
            Ok(listener) => return Ok(listener),
            Err(error) => {
                tracing::debug!(%error, "Cannot make a Unix socket, so listening on loopback");
            }
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        Ok(Self::Loopback(listener, address))
    }

    #[cfg(unix)]
    fn bind_unix() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;

        let parent = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").filter(|folder| !folder.is_empty());
        let folder = tempfile::Builder::new()
            .prefix("plugin")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(parent.map_or_else(std::env::temp_dir, Into::into))?;
        Ok(Self::Unix(
            tokio::net::UnixListener::bind(folder.path().join(SOCKET_NAME))?,
            folder,
        ))
    }

    /// The network and the address, as the handshake gives them.
    pub(super) fn address(&self) -> String {
        match self {
            #[cfg(unix)]
            Self::Unix(_, folder) => format!("unix|{}", folder.path().join(SOCKET_NAME).display()),
            Self::Loopback(_, address) => format!("tcp|{address}"),
        }
    }

    pub(super) async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        match self {
            #[cfg(unix)]
            Self::Unix(listener, _) => Ok(Box::new(listener.accept().await?.0)),
            Self::Loopback(listener, _) => {
                let (stream, _) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Ok(Box::new(stream))
            }
        }
    }
}

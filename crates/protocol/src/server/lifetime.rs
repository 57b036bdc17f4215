//! When calls are cancelled, and when the process ends.

use std::io::{self, Write};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::{Request, Response, Status};

use crate::wire::controller::Empty;
use crate::wire::controller::grpc_controller_server::GrpcController;

/// How long cancelled calls get to leave things tidy before the process ends.
const GRACE: Duration = Duration::from_secs(2);

const PROBE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone)]
#[cfg_attr(test, derive(Default))]
pub(super) struct Lifetime {
    /// Cancelled when the process is to end.
    pub(super) ending: CancellationToken,
    /// Cancelled then too, and when Terraform asks that calls stop.
    pub(super) stopping: CancellationToken,
    pub(super) tasks: TaskTracker,
}

impl Lifetime {
    pub(super) fn begin() -> io::Result<Self> {
        let ending = CancellationToken::new();
        let terminated = take_over_signals()?;
        let end = ending.clone().drop_guard();
        tokio::spawn(async move {
            tokio::select! {
                () = terminated => {}
                () = orphaned() => {}
            }
            drop(end);
        });
        Ok(Self {
            stopping: ending.child_token(),
            ending,
            tasks: TaskTracker::new(),
        })
    }

    pub(super) async fn wind_down(&self) {
        self.tasks.close();
        _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
    }
}

#[tonic::async_trait]
impl GrpcController for Lifetime {
    async fn shutdown(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        self.ending.cancel();
        Ok(Response::new(Empty {}))
    }
}

/// Ctrl-C reaches the whole process group, but is Terraform's to act on: it asks for calls to stop and
/// saves what they return. The future ends on a request to terminate.
#[cfg(unix)]
fn take_over_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    // The handler outlives its stream. Unlike an ignored signal, it is not passed on to child processes.
    drop(signal(SignalKind::interrupt())?);
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move { _ = terminate.recv().await })
}

#[cfg(windows)]
fn take_over_signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

    let ignored = (ctrl_c()?, ctrl_break()?);
    let mut close = ctrl_close()?;
    Ok(async move {
        close.recv().await;
        drop(ignored);
    })
}

/// Ends once Terraform has died. It reads and discards our output for as long as it lives, whereas a
/// closed connection may only mean that gRPC found it idle.
async fn orphaned() {
    loop {
        tokio::time::sleep(PROBE_INTERVAL).await;
        let probe = tokio::task::spawn_blocking(|| io::stdout().write_all(b"\n"));
        if matches!(probe.await, Ok(Err(_))) {
            return;
        }
    }
}

use std::env;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use testbed::{Process, Program, eventually, free_port, scratch, wait_until};

const VICTIM_PORT: &str = "TESTBED_VICTIM_PORT";

/// Runs itself a second time, as the victim.
#[test]
fn a_killed_test_leaves_no_process_and_no_folder() {
    if let Ok(port) = env::var(VICTIM_PORT) {
        return serve_until_killed(&port);
    }
    let port = free_port();
    let listens = || TcpStream::connect(("127.0.0.1", port)).is_ok();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["a_killed_test", "--nocapture"])
        .env(VICTIM_PORT, port.to_string());
    let victim = Process::spawn(command);
    let folder = eventually("the folder", || {
        Some(
            victim
                .log()
                .split_once("folder <")?
                .1
                .split_once('>')?
                .0
                .to_owned(),
        )
    });
    wait_until("etcd to listen", listens);
    assert!(Path::new(&folder).exists());

    drop(victim);
    wait_until("etcd to stop", || !listens());
    wait_until("the folder to go", || !Path::new(&folder).exists());
}

fn serve_until_killed(port: &str) {
    let folder = scratch();
    let url = format!("http://127.0.0.1:{port}");
    let mut etcd = Program::Etcd.command();
    etcd.current_dir(&folder)
        .args([
            "--listen-client-urls",
            &url,
            "--advertise-client-urls",
            &url,
        ])
        .arg(format!(
            "--listen-peer-urls=http://127.0.0.1:{}",
            free_port()
        ));
    let etcd = Process::spawn(etcd);
    println!("folder <{}>", folder.path().display());
    etcd.wait();
}

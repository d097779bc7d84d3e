//! A TCP relay to a cluster's API server that drops every connection while the file `cut` exists.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{sleep, spawn};

use crate::support::Sandbox;

pub struct Relay(Arc<AtomicBool>);

impl Relay {
    /// Writes the kubeconfig `relayed`, which goes through it.
    pub fn to(kubeconfig: &str, sandbox: &Sandbox) -> Self {
        let text = std::fs::read_to_string(kubeconfig).unwrap();
        let server = text
            .split_once("server: https://")
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap()
            .to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        sandbox.write(
            "relayed",
            text.replace(&server, &listener.local_addr().unwrap().to_string()),
        );
        let (open, has_cut, marker) = (
            Arc::new(Mutex::new(Vec::<TcpStream>::new())),
            Arc::new(AtomicBool::new(false)),
            sandbox.path("cut"),
        );
        let (cutter, flag, is_cut) = (open.clone(), has_cut.clone(), marker.clone());
        spawn(move || {
            while !is_cut.exists() {
                sleep(std::time::Duration::from_millis(20));
            }
            cutter.lock().unwrap().iter().for_each(|stream| {
                flag.store(
                    stream.shutdown(Shutdown::Both).is_ok() || flag.load(Ordering::SeqCst),
                    Ordering::SeqCst,
                )
            });
        });
        spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !marker.exists()) {
                let upstream = TcpStream::connect(&server).unwrap();
                for (mut from, mut to) in [(&client, &upstream), (&upstream, &client)]
                    .map(|(from, to)| (from.try_clone().unwrap(), to.try_clone().unwrap()))
                {
                    spawn(move || std::io::copy(&mut from, &mut to));
                }
                open.lock().unwrap().push(client);
            }
        });
        Self(has_cut)
    }

    pub fn has_cut(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

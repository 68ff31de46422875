//! The topics socket and connect. One thread plays both ends.

use crate::abi::Probe;
use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    os::{raw::c_int, unix::io::AsRawFd},
};

extern "C" {
    fn setsockopt(
        socket: c_int,
        level: c_int,
        name: c_int,
        value: *const c_int,
        size: u32,
    ) -> c_int;
}

/// `SOL_SOCKET` and `SO_LINGER`, for which the standard library has no stable call.
const LINGER: (c_int, c_int) = if cfg!(target_os = "linux") {
    (1, 13)
} else {
    (0xffff, 0x80)
};

/// Its connections end with a reset when the accepted side closes first, so no port is left waiting.
pub struct Server(TcpListener, SocketAddr);

impl Server {
    fn start() -> io::Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let on_without_delay: [c_int; 2] = [1, 0];
        // SAFETY: the value is a `struct linger` of that size.
        if unsafe {
            setsockopt(
                listener.as_raw_fd(),
                LINGER.0,
                LINGER.1,
                on_without_delay.as_ptr(),
                8,
            )
        } != 0
        {
            return Err(io::Error::last_os_error());
        }
        let address = listener.local_addr()?;
        let server = Server(listener, address);
        server.connect()?;
        Ok(server)
    }

    /// The accepted side comes first, and so is dropped first.
    fn connect(&self) -> io::Result<(TcpStream, TcpStream)> {
        let client = TcpStream::connect(self.1)?;
        Ok((self.0.accept()?.0, client))
    }
}

#[inline(always)]
fn there_and_back((server, client): &mut (TcpStream, TcpStream)) -> io::Result<()> {
    let mut byte = [b'x'];
    client.write_all(&byte)?;
    server.read_exact(&mut byte)?;
    server.write_all(&byte)?;
    client.read_exact(&mut byte)
}

fixture!(server: Server = Server::start());
fixture!(pair: (TcpStream, TcpStream) = Server::start().and_then(|own| own.connect()));

pub const PROBES: &[Probe] = &[
    probe!(
        "socket/rust", "write_all, read_exact, twice",
        using: pair::lend, |own| there_and_back(own).unwrap(),
        setup: pair::setup
    ),
    probe!(
        "connect/rust", "TcpStream::connect, accept",
        using: server::lend, |own| drop(own.connect().unwrap()),
        setup: server::setup
    ),
];

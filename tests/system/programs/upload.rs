//! A request that stays in flight for as long as the test holds back its body.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use support::eventually;

pub const BODY: &str = "the work";

pub struct Upload(BufReader<TcpStream>);

impl Upload {
    /// Returns once the server has taken the request and asked for its body.
    pub fn begin() -> Upload {
        let mut stream = eventually("the server to listen", || TcpStream::connect("127.0.0.1:8080").ok());
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let headers = "Host: localhost\r\nConnection: close\r\nExpect: 100-continue";
        let request = format!("PUT /work HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n", BODY.len());
        stream.write_all(request.as_bytes()).unwrap();

        let mut reply = BufReader::new(stream);
        let lines = (&mut reply).lines().map(Result::unwrap);
        let interim: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(interim[0].starts_with("HTTP/1.1 100"), "{interim:?}");
        Upload(reply)
    }

    /// Sends the body. Returns the reply, which is empty if the server has gone.
    pub fn finish(mut self) -> String {
        let mut reply = String::new();
        let _ = self.0.get_mut().write_all(BODY.as_bytes());
        let _ = self.0.read_to_string(&mut reply);
        reply
    }
}

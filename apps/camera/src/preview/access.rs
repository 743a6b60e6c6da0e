//! Who may see the camera.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, anyhow};

use super::http::Request;
use crate::system;

pub struct Access {
    address: SocketAddr,
    /// Required unless the server listens on loopback only.
    token: Option<String>,
}

impl Access {
    pub fn new(address: SocketAddr) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow!("cannot make the preview's token: {error}"))?;
        let token = (!address.ip().is_loopback()).then(|| format!("{:032x}", u128::from_le_bytes(random)));
        Ok(Self { address, token })
    }

    pub fn link(&self) -> String {
        let host = match self.address.ip().is_unspecified() {
            true => format!("{}:{}", system::host_name(), self.address.port()),
            false => self.address.to_string(),
        };
        format!(
            "http://{host}/{}",
            self.token.as_ref().map_or(String::new(), |token| format!("?token={token}"))
        )
    }

    pub fn check(&self, request: &Request) -> Result<(), &'static str> {
        let offered = request.query.split('&').find_map(|pair| pair.strip_prefix("token="));
        match &self.token {
            Some(token) if offered.is_some_and(|offered| constant_time_eq(offered, token)) => Ok(()),
            Some(_) => Err("Open the link that picnn-camera printed when it started: it has the token."),
            // Against DNS rebinding: a web site could point its own name at this address and read the frames.
            None if is_loopback(request.host) => Ok(()),
            None => Err("The preview answers only as localhost or by its loopback address."),
        }
    }
}

/// Any port will do, since an SSH tunnel may use another.
fn is_loopback(host: &str) -> bool {
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// The time that it takes does not reveal how much of a guessed token is right.
fn constant_time_eq(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |difference, (a, b)| difference | a ^ b) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(access: &Access, host: &str, query: &str) -> bool {
        access.check(&Request { path: "/", query, host }).is_ok()
    }

    #[test]
    fn on_loopback_only_its_own_names_are_answered() {
        let access = Access::new(([127, 0, 0, 1], 8080).into()).unwrap();
        for host in ["localhost", "LocalHost:9000", "127.0.0.1:8080", "[::1]:8080", "[::1]"] {
            assert!(admits(&access, host, ""), "{host}");
        }
        for host in ["", "camera.example", "localhost.example:8080", "127.0.0.1.example", "localhost:x"] {
            assert!(!admits(&access, host, ""), "{host}");
        }
    }

    #[test]
    fn elsewhere_only_the_token_counts() {
        let open = || Access::new(([0, 0, 0, 0], 8080).into()).unwrap();
        let (access, another) = (open(), open());
        let query = |access: &Access| access.link().split_once('?').unwrap().1.to_owned();
        assert!(admits(&access, "pi.local:8080", &query(&access)));
        for wrong in ["", "token=", &query(&access)[..20], &query(&another)] {
            assert!(!admits(&access, "localhost", wrong), "{wrong}");
        }
    }
}

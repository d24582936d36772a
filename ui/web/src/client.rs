//! Where a request came from.

use std::net::{IpAddr, SocketAddr};

use actix_web::{HttpRequest, http::header};
use countersign_platform::Client;

use crate::Site;

/// The first word that a `User-Agent` holds decides, since each browser also names its ancestors.
const BROWSERS: [(&str, &str); 4] =
    [("Edg", "Edge"), ("Firefox", "Firefox"), ("Chrome", "Chrome"), ("Safari", "Safari")];
const SYSTEMS: [(&str, &str); 6] = [
    ("Android", "Android"),
    ("iPhone", "iOS"),
    ("iPad", "iPadOS"),
    ("Windows", "Windows"),
    ("Mac OS", "macOS"),
    ("Linux", "Linux"),
];

impl Site {
    /// Each trusted proxy is believed about who came before it. The rest of `X-Forwarded-For` is the client's own claim.
    pub fn client_address(&self, request: &HttpRequest) -> Option<IpAddr> {
        let mut address = request.peer_addr()?.ip().to_canonical();
        let lines: Vec<_> = request.headers().get_all(header::X_FORWARDED_FOR).collect();
        let hops = lines.into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
        let mut hops = hops.rev().map_while(|hop| {
            let hop = str::from_utf8(hop).ok()?.trim();
            hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
        });
        while self.trusted_proxies.iter().any(|proxies| proxies.contains(&address))
            && let Some(earlier) = hops.next()
        {
            address = earlier.to_canonical();
        }
        Some(address)
    }

    pub(crate) fn client(&self, request: &HttpRequest) -> Client {
        let agent = request.headers().get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
        let first = |names: &[(&str, &'static str)]| {
            names
                .iter()
                .find(|(word, _)| agent.is_some_and(|agent| agent.contains(word)))
                .map(|found| found.1)
        };
        let browser =
            first(&BROWSERS).zip(first(&SYSTEMS)).map(|(name, system)| format!("{name} on {system}"));
        Client { address: self.client_address(request), browser }
    }
}

#[cfg(test)]
mod tests {
    use actix_web::test::TestRequest;

    use crate::Site;

    #[test]
    fn only_named_proxies_are_believed() {
        let site = Site { secure_cookies: true, trusted_proxies: vec!["10.0.0.0/24".parse().unwrap()] };
        let cases: [(&str, &[&str], &str); 7] = [
            ("192.0.2.1:1", &["198.51.100.7"], "192.0.2.1"),
            ("10.0.0.1:1", &[], "10.0.0.1"),
            ("10.0.0.1:1", &["203.0.113.9, 198.51.100.7"], "198.51.100.7"),
            ("10.0.0.1:1", &["203.0.113.9", "198.51.100.7:4711", "10.0.0.2"], "198.51.100.7"),
            ("10.0.0.1:1", &["é, 198.51.100.7"], "198.51.100.7"),
            ("10.0.0.1:1", &["203.0.113.9, unknown"], "10.0.0.1"),
            ("[::ffff:10.0.0.1]:1", &["2001:db8::1"], "2001:db8::1"),
        ];
        for (peer, lines, client) in cases {
            let request = TestRequest::default().peer_addr(peer.parse().unwrap());
            let request =
                lines.iter().fold(request, |request, line| request.append_header(("x-forwarded-for", *line)));
            assert_eq!(site.client_address(&request.to_http_request()), client.parse().ok(), "{lines:?}");
        }
    }
}

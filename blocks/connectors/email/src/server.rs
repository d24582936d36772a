//! Where a mail server is, and how the line to it is secured.

use std::{
    fmt::Debug,
    io,
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use countersign_http::{Failure, typed};
use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use rustls_platform_verifier::Verifier;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;
use url::Url;

pub trait Stream: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin> Stream for T {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Security {
    Tls,
    StartTls,
    /// Only to this machine.
    None,
}

pub struct Server {
    /// Begins sentences: "The SMTP server".
    pub name: String,
    pub host: String,
    pub port: u16,
    pub security: Security,
    roots: Vec<CertificateDer<'static>>,
    /// Made on first use, since it reads the system's certificates.
    tls: OnceLock<Result<TlsConnector, rustls::Error>>,
}

impl Server {
    /// `ports` are the protocol's usual ones, with STARTTLS and with TLS.
    pub fn parse(protocol: &str, ports: (u16, u16), text: &str, ca: Option<&str>) -> Result<Self, String> {
        let wrong = || {
            format!(
                "`{protocol}_url` must be {protocol}s://HOST or {protocol}://HOST, with no user or password"
            )
        };
        let url = Url::parse(typed(text)).map_err(|_| wrong())?;
        let host = url.host_str().ok_or_else(wrong)?.trim_matches(['[', ']']).to_lowercase();
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let (security, port) = match (url.scheme().strip_prefix(protocol), url.query()) {
            _ if !url.username().is_empty() || url.password().is_some() => return Err(wrong()),
            (Some("s"), None) => (Security::Tls, ports.1),
            (Some(""), None) if is_local => (Security::None, ports.0),
            (Some(""), None | Some("tls=required")) => (Security::StartTls, ports.0),
            _ => return Err(wrong()),
        };
        let pem = typed(ca.unwrap_or_default()).as_bytes();
        let roots = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
        let roots = roots.filter(|roots| roots.is_empty() == pem.is_empty());
        Ok(Self {
            name: format!("The {} server", protocol.to_uppercase()),
            host,
            port: url.port().unwrap_or(port),
            security,
            roots: roots.ok_or("`ca_certificate` must be a certificate in PEM form")?,
            tls: OnceLock::new(),
        })
    }

    pub async fn connect(&self) -> Result<TcpStream, Failure> {
        let socket = TcpStream::connect((self.host.as_str(), self.port)).await;
        socket
            .and_then(|socket| socket.set_nodelay(true).map(|()| socket))
            .map_err(|error| self.unreached(error))
    }

    pub async fn secure(&self, socket: TcpStream) -> Result<Box<dyn Stream>, Failure> {
        if self.security == Security::None {
            return Ok(Box::new(socket));
        }
        let tls =
            self.tls.get_or_init(|| self.connector()).as_ref().map_err(|error| self.unreached(error))?;
        let name = ServerName::try_from(self.host.clone()).map_err(|error| self.unreached(error))?;
        Ok(Box::new(tls.connect(name, socket).await.map_err(|error| self.unreached(error))?))
    }

    fn connector(&self) -> Result<TlsConnector, rustls::Error> {
        #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier::new_with_extra_roots(self.roots.clone(), provider.clone())?;
        let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(Arc::new(config.with_no_client_auth()).into())
    }

    pub fn unreached(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::not_now(format!("{} could not be reached: {cause}.", self.name))
    }

    pub fn silent(&self) -> Failure {
        self.unreached(io::ErrorKind::TimedOut)
    }

    pub fn without_tls(&self) -> Failure {
        Failure::refused(format!("{} offers no STARTTLS, and nothing is sent without it.", self.name))
    }

    pub fn rejects_us(&self) -> Failure {
        Failure::refused(format!("{} does not accept the user name with this password or token.", self.name))
    }
}

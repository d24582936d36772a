//! Sends step by step, since only what happens after the message's final dot is in doubt.

use std::{sync::Arc, time::Duration};

use countersign_http::{Ending, ExposeSecret, Failure, SecretString};
use lettre::{
    Message,
    address::Envelope,
    transport::smtp::{
        Error,
        authentication::{Credentials, Mechanism},
        client::{AsyncSmtpConnection as Connection, AsyncTokioStream},
        commands::{Data, Mail, Rcpt, Starttls},
        extension::{ClientId, Extension, MailParameter},
        response::Response,
    },
};
use tokio::{net::TcpStream, time::timeout};

use crate::{
    line::Line,
    login::Login,
    server::{Security, Server},
};

const BEFORE_MESSAGE: Duration = Duration::from_secs(30);
const TO_QUIT: Duration = Duration::from_secs(1);

pub struct Smtp {
    pub server: Server,
    pub login: Option<Arc<Login>>,
    pub hello: ClientId,
    pub timeout: Duration,
}

impl Smtp {
    pub async fn send(&self, message: &Message) -> Result<(), Failure> {
        let ready = async {
            let mut connection = self.open().await?;
            self.announce(&mut connection, message.envelope()).await.map(|()| connection)
        };
        let ready = timeout(BEFORE_MESSAGE.min(self.timeout), ready).await;
        let mut connection = ready.map_err(|_| self.server.silent())??;
        let unknown = || Failure::unknown("The SMTP server was given the message, and did not confirm it.");
        match timeout(self.timeout, connection.message(&message.formatted())).await {
            Ok(Ok(response)) if response.has_code(250) => {
                let _ = timeout(TO_QUIT, connection.quit()).await;
                Ok(())
            }
            Ok(Err(error)) if error.status().is_some() => Err(self.failure("the message", &error)),
            _ => Err(unknown()),
        }
    }

    pub async fn check(&self) -> Result<(), Failure> {
        let mut connection =
            timeout(BEFORE_MESSAGE, self.open()).await.map_err(|_| self.server.silent())??;
        let _ = timeout(TO_QUIT, connection.quit()).await;
        Ok(())
    }

    /// One recipient that is refused stops the message for all.
    async fn announce(&self, connection: &mut Connection, envelope: &Envelope) -> Result<(), Failure> {
        let is_ascii =
            envelope.to().iter().chain(envelope.from()).all(|address| address.to_string().is_ascii());
        if !is_ascii && !connection.server_info().supports_feature(Extension::SmtpUtfEight) {
            return Err(Failure::refused("The SMTP server takes only addresses in ASCII."));
        }
        let options = if is_ascii { Vec::new() } else { vec![MailParameter::SmtpUtfEight] };
        let step = |what, answer: Result<Response, Error>| answer.map_err(|error| self.failure(what, &error));
        step("the sender", connection.command(Mail::new(envelope.from().cloned(), options)).await)?;
        for to in envelope.to() {
            step("a recipient", connection.command(Rcpt::new(to.clone(), Vec::new())).await)?;
        }
        match step("the message", connection.command(Data).await)?.has_code(354) {
            true => Ok(()),
            false => Err(Failure::not_now("The SMTP server did not ask for the message.")),
        }
    }

    async fn open(&self) -> Result<Connection, Failure> {
        match &self.login {
            Some(login) => login.attempt(|secret| self.sign_in(login, secret)).await,
            None => self.connect().await,
        }
    }

    async fn sign_in(&self, login: &Login, secret: SecretString) -> Result<Connection, Failure> {
        let mut connection = self.connect().await?;
        let ways: &[_] =
            if login.is_token() { &[Mechanism::Xoauth2] } else { &[Mechanism::Plain, Mechanism::Login] };
        if connection.server_info().get_auth_mechanism(ways).is_none() {
            return Err(Failure::refused("The SMTP server does not offer this way to sign in."));
        }
        let credentials = Credentials::new(login.username.clone(), secret.expose_secret().to_owned());
        match connection.auth(ways, &credentials).await {
            Ok(_) => Ok(connection),
            // A token is rejected with a challenge, which lettre takes for its own fault.
            Err(error) if error.is_permanent() || error.is_client() => Err(self.server.rejects_us()),
            Err(_) => Err(Failure::not_now("The SMTP server cannot sign anyone in at present.")),
        }
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        let (mut socket, mut greeting) = (self.server.connect().await?, &b""[..]);
        if self.server.security == Security::StartTls {
            let (plain, kept) = twice(socket).map_err(|error| self.server.unreached(error))?;
            let mut plain = self.greet(Box::new(plain)).await?;
            if !plain.server_info().supports_feature(Extension::StartTls) {
                return Err(self.server.without_tls());
            }
            plain.command(Starttls).await.map_err(|error| self.failure("STARTTLS", &error))?;
            (socket, greeting) = (kept, b"220 ready\r\n");
        }
        self.greet(Box::new(Line { stream: self.server.secure(socket).await?, greeting })).await
    }

    async fn greet(&self, line: Box<dyn AsyncTokioStream>) -> Result<Connection, Failure> {
        let connection = Connection::connect_with_transport(line, &self.hello).await;
        connection.map_err(|error| self.failure("the connection", &error))
    }

    /// For an error that proves that nothing was sent.
    fn failure(&self, what: &str, error: &Error) -> Failure {
        let Some(code) = error.status() else { return self.server.unreached("it broke off") };
        let said = std::error::Error::source(error).map(ToString::to_string).unwrap_or_default();
        let said: String = said.replace(char::is_control, " ").chars().take(300).collect();
        let ending = if error.is_permanent() { Ending::Refused } else { Ending::NotNow };
        Failure::new(ending, format!("The SMTP server did not accept {what}: “{code} {said}”."))
    }
}

/// lettre never gives a socket back. What it has read ahead of TLS is dropped with its copy.
fn twice(socket: TcpStream) -> std::io::Result<(TcpStream, TcpStream)> {
    let socket = socket.into_std()?;
    Ok((TcpStream::from_std(socket.try_clone()?)?, TcpStream::from_std(socket)?))
}

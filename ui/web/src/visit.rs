//! Who is asking. Handlers are mounted through this module, so none can skip the session or the CSRF check.

use std::str::FromStr;

use actix_web::{
    HttpRequest, HttpResponse, Route,
    cookie::{Cookie, SameSite},
    http::{Method, StatusCode},
    web,
};
use countersign_kit::{self as kit, Account, Page, Weight};
use countersign_platform::{Actor, Client, Error, PageRequest, Platform, Result};
use countersign_types::{Digest, Entropy};
use maud::{Markup, html};

use crate::{
    Site, navigation,
    respond::{self, failure},
    submission::{CSRF_FIELD, Submission},
};

pub const SESSION: &str = "countersign-session";
/// Ties the sign-in forms to a browser that has no session yet.
const VISITOR: &str = "countersign-visitor";

/// Query parameters that ask for a receipt, which links and forms must not carry on.
const SAID_ONCE: &[&str] = &["decided", "checked", "done"];

/// A request from anyone.
#[derive(Clone)]
pub struct Visit {
    pub platform: web::Data<Platform>,
    site: web::Data<Site>,
    request: HttpRequest,
}

/// A request from someone who is signed in.
pub struct User {
    pub visit: Visit,
    pub platform: web::Data<Platform>,
    pub actor: Actor,
    pub session: String,
}

/// A page for people who are signed in.
pub fn show(handler: impl AsyncFn(&User) -> Result<HttpResponse> + Copy + 'static) -> Route {
    web::get().to(move |platform, site, request| Visit { platform, site, request }.signed_in(handler))
}

/// A form of people who are signed in. It is posted to the address of its page.
pub fn submit(handler: impl AsyncFn(&User, Submission) -> Result<HttpResponse> + Copy + 'static) -> Route {
    web::post().to(move |platform, site, request, body| {
        Visit { platform, site, request }.signed_in(async move |user: &User| {
            handler(user, Submission::read(&user.visit.request, body, &user.platform, &user.session).await?)
                .await
        })
    })
}

pub fn show_to_anyone(handler: impl AsyncFn(&Visit) -> Result<HttpResponse> + Copy + 'static) -> Route {
    web::get().to(move |platform, site, request| async move {
        handler(&Visit { platform, site, request }).await.unwrap_or_else(|error| failure(None, &error))
    })
}

pub fn submit_by_anyone(
    handler: impl AsyncFn(&Visit, Submission) -> Result<HttpResponse> + Copy + 'static,
) -> Route {
    web::post().to(move |platform, site, request, body| async move {
        let visit = Visit { platform, site, request };
        let cookie = visit.cookie(VISITOR).unwrap_or_else(random_text);
        let outcome = async {
            handler(&visit, Submission::read_small(&visit.request, body, &visit.platform, &cookie).await?)
                .await
        };
        outcome.await.unwrap_or_else(|error| failure(None, &error))
    })
}

/// The page for an address that leads nowhere.
pub async fn not_found(
    platform: web::Data<Platform>,
    site: web::Data<Site>,
    request: HttpRequest,
) -> HttpResponse {
    failure(Visit { platform, site, request }.user().await.ok().as_ref(), &Error::NotFound("page"))
}

fn random_text() -> String {
    Digest(Entropy::random().bytes()).to_string()
}

impl Visit {
    async fn user(self) -> Result<User> {
        let (actor, session) = (self.actor().await?, self.cookie(SESSION).unwrap_or_default());
        Ok(User { platform: self.platform.clone(), visit: self, actor, session })
    }

    pub async fn actor(&self) -> Result<Actor> {
        let session = self.cookie(SESSION).ok_or(Error::Unauthenticated("Sign in to continue."))?;
        self.platform.actor_by_session(&session).await
    }

    pub fn client(&self) -> Client {
        self.site.client(&self.request)
    }

    async fn signed_in(self, handler: impl AsyncFnOnce(&User) -> Result<HttpResponse>) -> HttpResponse {
        let path = self.request.path().to_owned();
        let refuse = |user, error| match error {
            Error::Unauthenticated(_) if path == "/" || path == "/sign-out" => respond::redirect("/sign-in"),
            Error::Unauthenticated(_) => respond::redirect(&format!("/sign-in?next={path}")),
            error => failure(user, &error),
        };
        match self.user().await {
            Ok(user) => handler(&user).await.unwrap_or_else(|error| refuse(Some(&user), error)),
            Err(error) => refuse(None, error),
        }
    }

    pub fn path(&self) -> &str {
        self.request.path()
    }

    pub fn is_post(&self) -> bool {
        self.request.method() == Method::POST
    }

    /// The site's address, as the browser that posted a form knows it. The caller has checked both headers.
    pub fn origin(&self) -> String {
        let header = |name| self.request.headers().get(name).and_then(|value| value.to_str().ok());
        let scheme = if self.site.secure_cookies { "https" } else { "http" };
        header("origin")
            .map_or_else(|| format!("{scheme}://{}", header("host").unwrap_or_default()), str::to_owned)
    }

    pub fn segment(&self, name: &str) -> &str {
        self.request.match_info().get(name).unwrap_or_default()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.pairs().into_iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    /// This page's address with some parameters replaced, or with an empty value removed.
    pub fn with_query(&self, changes: &[(&str, &str)]) -> String {
        let pairs = self.pairs();
        let kept = pairs.iter().map(|(name, value)| (name.as_str(), value.as_str())).filter(|(name, _)| {
            !SAID_ONCE.contains(name) && changes.iter().all(|(changed, _)| changed != name)
        });
        respond::address(self.path(), kept.chain(changes.iter().copied()))
    }

    fn pairs(&self) -> Vec<(String, String)> {
        serde_urlencoded::from_str(self.request.query_string()).unwrap_or_default()
    }

    fn cookie_name(&self, name: &str) -> String {
        // The prefix keeps a sibling domain from planting the cookie.
        format!("{}{name}", if self.site.secure_cookies { "__Host-" } else { "" })
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        self.request.cookie(&self.cookie_name(name)).map(|cookie| cookie.value().to_owned())
    }

    /// `None` removes the cookie.
    pub fn with_cookie(
        &self,
        mut response: HttpResponse,
        name: &str,
        value: Option<&str>,
    ) -> Result<HttpResponse> {
        let mut cookie = Cookie::build(self.cookie_name(name), value.unwrap_or_default())
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.site.secure_cookies)
            .finish();
        if value.is_none() {
            cookie.make_removal();
        }
        response.add_cookie(&cookie).map_err(|error| Error::Internal(error.to_string()))?;
        Ok(response)
    }

    /// A page without navigation that consists of one form.
    pub fn form_page(&self, status: StatusCode, title: &str, fields: Markup) -> Result<HttpResponse> {
        self.form_page_to(None, status, title, fields)
    }

    pub fn form_page_to(
        &self,
        action: Option<&str>,
        status: StatusCode,
        title: &str,
        fields: Markup,
    ) -> Result<HttpResponse> {
        let cookie =
            self.cookie(VISITOR).filter(|value| value.parse::<Digest>().is_ok()).unwrap_or_else(random_text);
        let token = kit::hidden(CSRF_FIELD, &self.platform.csrf_token(&cookie));
        let content =
            html! { h1 { (title) } form.form method="post" action=[action] novalidate { (token) (fields) } };
        let page = respond::page(status, Page { title, account: None, live: false, content });
        self.with_cookie(page, VISITOR, Some(&cookie))
    }
}

impl User {
    /// The same request, once its session has been replaced.
    pub async fn in_session(&self, session: &str) -> Result<Self> {
        let (visit, actor) = (self.visit.clone(), self.platform.actor_by_session(session).await?);
        Ok(Self { visit, platform: self.platform.clone(), actor, session: session.to_owned() })
    }

    /// The id in the address. One that is not an id names no `noun`.
    pub fn id<T: FromStr>(&self, noun: &'static str) -> Result<T> {
        self.visit.segment("id").parse().map_err(|_| Error::NotFound(noun))
    }

    pub fn paging(&self, cursor: &str) -> PageRequest {
        PageRequest { limit: None, cursor: self.visit.query(cursor) }
    }

    /// Links through a list whose position is in the query parameter `cursor`.
    pub fn pager(&self, cursor: &str, next: Option<&str>) -> Markup {
        let at = |position| self.visit.with_query(&[(cursor, position)]);
        kit::pager(self.visit.query(cursor).map(|_| at("")).as_deref(), next.map(at).as_deref())
    }

    /// Posts to this page's address with its query, so that the reader keeps their place.
    pub fn form_here(&self, fields: Markup) -> Markup {
        self.form_to(&self.visit.with_query(&[]), fields)
    }

    /// Posts to this page's address.
    pub fn form(&self, fields: Markup) -> Markup {
        self.form_to(self.visit.request.path(), fields)
    }

    pub fn form_to(&self, action: &str, fields: Markup) -> Markup {
        html! { form.form method="post" action=(action) novalidate { (self.token()) (fields) } }
    }

    pub fn form_with_files(&self, fields: Markup) -> Markup {
        self.form_with_files_to(self.visit.request.path(), fields)
    }

    pub fn form_with_files_to(&self, action: &str, fields: Markup) -> Markup {
        html! { form.form method="post" action=(action) enctype="multipart/form-data" novalidate { (self.token()) (fields) } }
    }

    fn token(&self) -> Markup {
        kit::hidden(CSRF_FIELD, &self.platform.csrf_token(&self.session))
    }

    pub fn page(&self, title: &str, content: Markup) -> HttpResponse {
        respond::page(StatusCode::OK, self.frame(title, content))
    }

    /// Puts `content` in the shell.
    pub fn frame<'a>(&'a self, title: &'a str, content: Markup) -> Page<'a> {
        let actions = html! {
            a href="/account" { "My account" }
            (self.form_to("/sign-out", kit::button(Weight::Quiet, "Sign out")))
        };
        let account = Account { name: self.actor.name(), navigation: navigation::items(self), actions };
        Page { title, account: Some(account), live: false, content }
    }
}

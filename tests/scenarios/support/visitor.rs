use std::collections::BTreeMap;

use reqwest::{Method, Response, header};

use super::World;

/// A browser without script: it keeps cookies, and sends back the CSRF token of the last form.
pub struct Visitor {
    http: reqwest::Client,
    site: String,
    cookies: BTreeMap<String, String>,
    csrf: String,
}

impl World {
    pub fn visitor(&self) -> Visitor {
        Visitor::at(self.http(), self.site())
    }

    pub async fn signed_in(&self, email: &str) -> Visitor {
        let (mut visitor, link) = (self.visitor(), self.run(&["user", "link", email]));
        let path = &link[link.find("/sign-in").unwrap()..];
        visitor.page(path).await;
        assert_eq!(visitor.send(Method::POST, path, "").await.status(), 303);
        visitor.page("/password").await;
        visitor
    }
}

impl Visitor {
    pub fn at(http: &reqwest::Client, site: String) -> Self {
        Self { http: http.clone(), site, cookies: BTreeMap::new(), csrf: String::new() }
    }

    /// Sends a form that must be accepted.
    pub async fn post(&mut self, path: &str, form: &str) -> Response {
        let response = self.send(Method::POST, path, form).await;
        assert_eq!(response.status(), 303, "{path}: {}", response.text().await.unwrap());
        response
    }

    pub async fn page(&mut self, path: &str) -> String {
        let page = self.send(Method::GET, path, "").await.text().await.unwrap();
        if let Some((_, rest)) = page.split_once(r#"name="csrf" value=""#) {
            self.csrf = rest.split('"').next().unwrap().to_owned();
        }
        page
    }

    /// `form` is URL-encoded.
    pub async fn send(&mut self, method: Method, path: &str, form: &str) -> Response {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mut request = self
            .http
            .request(method.clone(), format!("{}{path}", self.site))
            .header(header::COOKIE, cookies.join("; "));
        if method == Method::POST {
            request = request
                .header(header::ORIGIN, &self.site)
                .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(format!("csrf={}&{form}", self.csrf));
        }
        let response = request.send().await.unwrap();
        for cookie in response.headers().get_all(header::SET_COOKIE) {
            let (name, value) = cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.to_owned(), value.to_owned());
        }
        response
    }
}

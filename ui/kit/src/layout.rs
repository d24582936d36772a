use maud::{DOCTYPE, Markup, html};

use crate::{
    assets::{ICON, SCRIPT, STYLE},
    text,
};

/// A longer title is a sentence, and is set like one.
const LONGEST_LARGE_TITLE: usize = 56;

pub struct NavItem {
    /// The heading that it stands under, or nothing. Items of one section are neighbours.
    pub section: &'static str,
    pub label: String,
    pub href: String,
    pub current: bool,
}

/// Who is signed in, and where they can go.
pub struct Account<'a> {
    pub name: &'a str,
    pub navigation: Vec<NavItem>,
    /// Links and forms that concern the account itself.
    pub actions: Markup,
}

/// A whole page. Without an account it is one narrow column, as for signing in.
pub struct Page<'a> {
    pub title: &'a str,
    pub account: Option<Account<'a>>,
    /// Whether the script keeps the content up to date.
    pub live: bool,
    pub content: Markup,
}

impl Page<'_> {
    pub fn render(self) -> Markup {
        let brand =
            html! { a.brand href="/" { img src=(ICON.url) alt="" width="22" height="22"; "Countersign" } };
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) " · Countersign" }
                    link rel="icon" href=(ICON.url);
                    link rel="stylesheet" href=(STYLE.url);
                    script type="module" src=(SCRIPT.url) {}
                }
                body.shell[self.account.is_some()].solo[self.account.is_none()] {
                    @if let Some(account) = &self.account {
                        header.sidebar {
                            a.skip href="#main" { "Skip to the content" }
                            (brand)
                            nav aria-label="Main" {
                                @for items in account.navigation.chunk_by(|one, next| one.section == next.section) {
                                    @let section = items.first().map(|item| item.section).filter(|name| !name.is_empty());
                                    div role=[section.map(|_| "group")] aria-label=[section] {
                                        @if let Some(section) = section { p aria-hidden="true" { (section) } }
                                        @for item in items {
                                            a href=(item.href) aria-current=[item.current.then_some("page")] { (text(&item.label)) }
                                        }
                                    }
                                }
                            }
                            div.account { p { (text(account.name)) } div { (account.actions) } }
                        }
                    } @else {
                        header { (brand) }
                    }
                    main #main data-live[self.live] { (self.content) }
                }
            }
        }
    }
}

/// The top of a page: what it is about, and what can be done with it.
#[derive(Default)]
pub struct IdentityBar<'a> {
    /// The label and address of the page above this one.
    pub parent: Option<(&'a str, &'a str)>,
    pub title: &'a str,
    pub facts: Vec<Markup>,
    pub actions: Option<Markup>,
}

impl maud::Render for IdentityBar<'_> {
    fn render(&self) -> Markup {
        html! {
            div.identity {
                div {
                    @if let Some((label, href)) = self.parent { a.parent href=(href) data-key="u" data-does={ "Back to " (label) } { (label) } }
                    h1.long[self.title.chars().count() > LONGEST_LARGE_TITLE] { (text(self.title)) }
                    @if !self.facts.is_empty() { ul.facts { @for fact in &self.facts { li { (fact) } } } }
                }
                @if let Some(actions) = &self.actions { div.actions { (actions) } }
            }
        }
    }
}

/// A titled part of a page, without a frame.
pub fn section(title: &str, content: Markup) -> Markup {
    html! { section.section { h2 { (title) } (content) } }
}

/// A framed part of a page. `note` stands opposite the title, and often says where the content came from.
pub fn card(title: &str, note: Option<Markup>, content: Markup) -> Markup {
    html! { section.card { div.card-head { h2 { (title) } @if let Some(note) = note { (note) } } div.card-body { (content) } } }
}

/// One of a few places to go next.
pub fn tile(title: &str, description: &str, href: &str) -> Markup {
    html! { a.card.tile href=(href) { strong { (text(title)) } span.muted { (text(description)) } } }
}

/// Side by side where there is room, and otherwise in this order.
pub fn columns(first: Markup, second: Markup) -> Markup {
    html! { div.columns { div.stack { (first) } div.stack { (second) } } }
}

/// What a page asks of its reader. It comes after the evidence, and stays in view on a large screen.
pub fn action_bar(label: &str, about: Markup, controls: Markup) -> Markup {
    html! { section.card.action-bar aria-label=(label) { div.stack { (about) } (controls) } }
}

/// Keeps something long from pushing the rest of the page away. It opens at its first highlight.
pub fn scrolling(id: &str, label: &str, content: Markup) -> Markup {
    html! { div.scrolling id=(id) data-scrolls role="group" aria-label=(label) tabindex="0" { (content) } }
}

/// `id` lets it stay open when a live page is refreshed.
pub fn disclosure(id: &str, label: &str, open: bool, content: Markup) -> Markup {
    html! { details id=(id) open[open] { summary { (label) } div.stack { (content) } } }
}

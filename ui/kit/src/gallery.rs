//! Named examples of every component, extreme ones too.

use maud::{Markup, html};

use crate::IdentityBar;

/// Each example's name, and what it looks like. Ids must be unique across the gallery.
pub(crate) type Examples = Vec<(&'static str, Markup)>;

/// Words that try to break a layout: markup, a direction override, and no place to wrap.
pub(crate) fn awkward() -> String {
    format!("<script>alert(1)</script> invoice\u{202E}fdp.exe {}", "W".repeat(300))
}

#[rustfmt::skip]
fn groups() -> Vec<(&'static str, Examples)> {
    vec![
        ("Basics", crate::examples::basics()),
        ("Deciding", crate::examples::deciding()),
        ("Characters' screens", crate::workplace::examples()),
        ("Process maps", crate::process::examples()),
        ("Admin", crate::admin::examples()),
        ("Signing in", crate::qr::examples()),
        ("Figures", crate::chart::examples()),
        ("Filters", crate::filters::examples()),
    ]
}

/// The content of the gallery's page.
pub fn all() -> Markup {
    html! {
        (IdentityBar { title: "Components", ..IdentityBar::default() })
        @for (title, examples) in groups() {
            section.section {
                h2 { (title) }
                @for (name, example) in examples {
                    div.card { div.card-head { span.muted { (name) } } div.card-body { (example) } }
                }
            }
        }
    }
}

use maud::{Markup, html};
use qrcodegen::{QrCode, QrCodeEcc};

use crate::gallery::Examples;

/// The quiet zone that scanners need, in modules.
const MARGIN: i32 = 4;

/// Black on white in either theme. Nothing, if the text is too long for one.
pub fn qr_code(label: &str, text: &str) -> Markup {
    let Ok(code) = QrCode::encode_text(text, QrCodeEcc::Medium) else { return html! {} };
    let modules = (0..code.size()).flat_map(|y| (0..code.size()).map(move |x| (x, y)));
    let dark = modules.filter(|&(x, y)| code.get_module(x, y));
    let path: String = dark.map(|(x, y)| format!("M{} {}h1v1h-1z", x + MARGIN, y + MARGIN)).collect();
    let side = code.size() + 2 * MARGIN;
    html! {
        svg role="img" aria-label=(label) width="240" height="240" viewBox=(format!("0 0 {side} {side}")) shape-rendering="crispEdges" {
            rect width=(side) height=(side) fill="#fff" {}
            path d=(path) fill="#000" {}
        }
    }
}

pub(crate) fn examples() -> Examples {
    vec![("QR code", qr_code("A QR code for example.org", "https://example.org"))]
}

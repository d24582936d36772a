use std::sync::LazyLock;

use countersign_types::Digest;

/// All that the kit's pages need: nothing inline, and nothing from another origin.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The stylesheet is these, in this order.
#[rustfmt::skip]
const STYLES: &[&str] = &[
    include_str!("../assets/kit.css"),
    include_str!("../assets/work.css"),
    include_str!("../assets/admin.css"),
    include_str!("../assets/workplace.css"),
    include_str!("../assets/lists.css"),
    include_str!("../assets/process.css"),
];

/// The script is these, each in a block of its own.
#[rustfmt::skip]
const SCRIPTS: &[&str] = &[
    // First, to see the page as the server sent it.
    include_str!("../assets/live.js"),
    include_str!("../assets/kit.js"),
    include_str!("../assets/lists.js"),
    include_str!("../assets/keys.js"),
];

/// An embedded file. Its URL changes with its content, so it can be cached for good.
pub struct Asset {
    pub url: String,
    pub media_type: &'static str,
    pub body: String,
}

pub(crate) static STYLE: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("css", "text/css; charset=utf-8", STYLES.concat()));
pub(crate) static SCRIPT: LazyLock<Asset> = LazyLock::new(|| {
    Asset::new("js", "text/javascript; charset=utf-8", format!("{{\n{}}}\n", SCRIPTS.join("}\n{\n")))
});
pub(crate) static ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("svg", "image/svg+xml", include_str!("../assets/icon.svg").to_owned()));

impl Asset {
    fn new(extension: &str, media_type: &'static str, body: String) -> Self {
        let hash = Digest::of(&[body.as_bytes()]).to_string();
        Self { url: format!("/assets/kit-{hash:.16}.{extension}"), media_type, body }
    }

    pub fn at(url: &str) -> Option<&'static Self> {
        [&*STYLE, &*SCRIPT, &*ICON].into_iter().find(|asset| asset.url == url)
    }
}

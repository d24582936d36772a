//! Markdown is read as the HTML that it becomes, so whatever hides text there is found here too.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{error::Result, html, writer::Writer};

pub fn write(text: &str, out: &mut Writer) -> Result<()> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let parser = Parser::new_ext(text, options);
    // `[//]: # (words)` defines a link to nowhere, which is how people write comments.
    let mut comments: Vec<_> = parser.reference_definitions().iter().collect();
    comments.sort_by_key(|(_, link)| link.span.start);
    for (label, link) in comments.into_iter().filter(|(_, link)| matches!(&*link.dest, "#" | "")) {
        out.report(link.title.as_deref().unwrap_or(label).into(), html::COMMENT.into());
    }
    let events = parser.map(|event| match event {
        Event::SoftBreak => Event::HardBreak,
        Event::Start(Tag::MetadataBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::MetadataBlock(_)) => Event::End(TagEnd::CodeBlock),
        other => other,
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    html::write(&page, html::Setting::Markdown, out)
}

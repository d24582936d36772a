//! Word documents, with tracked changes as accepted.

mod body;

mod lists;
mod styles;

use std::collections::{HashMap, HashSet};

use body::{Place, Walk};
use countersign_blocks::Document;
use lists::Lists;
use styles::{Styles, switch};

use crate::{
    drawing,
    error::Result,
    look::{Paint, Paper},
    package::Package,
    reader::Reader,
    writer::Writer,
    xml::Node,
};

pub fn read(package: &Package, reader: &Reader) -> Result<Document> {
    let path = package.main_part()?.unwrap_or_default();
    let (xml, links) = (package.required(&path)?, package.links(&path)?);
    let [styles, numbering, settings] =
        ["styles", "numbering", "settings"].map(|kind| package.linked(&links, kind));
    let (styles, numbering, settings) = (styles?, numbering?, settings?);
    let (root, styles, numbering) = (Node::parse(&xml)?, Node::parse(&styles)?, Node::parse(&numbering)?);
    let styles = Styles::new(&styles);

    // A section keeps headers for first and even pages even while they are switched off.
    let sections: Vec<_> = root.descendants().filter(|node| node.name == "sectPr").collect();
    let has_first = sections.iter().any(|section| switch(section, "titlePg") == Some(true));
    let has_even = switch(&Node::parse(&settings)?, "evenAndOddHeaders") == Some(true);
    let (mut margins, mut known) = (Vec::new(), HashSet::new());
    for link in sections.iter().flat_map(|section| &section.children) {
        let is_shown = (has_first || !link.is("type", "first")) && (has_even || !link.is("type", "even"));
        let path = link
            .attribute("id")
            .and_then(|id| links.path(&id))
            .filter(|path| is_shown && known.insert(*path));
        match (link.name, path) {
            ("headerReference", Some(path)) => margins.push(("Header", package.required(path)?)),
            ("footerReference", Some(path)) => margins.push(("Footer", package.required(path)?)),
            _ => {}
        }
    }
    let mut margins =
        margins.iter().map(|(part, xml)| Ok((*part, Node::parse(xml)?))).collect::<Result<Vec<_>>>()?;
    let mut known = HashSet::new();
    let drawn_area = margins.iter().map(|(_, root)| root).chain([&root]).map(drawing::drawn_area).sum();
    margins.retain(|(part, root)| known.insert((*part, root.text().into_owned())));
    let colour = root.child("background").and_then(|page| Paint::parse(&page.attribute("color")?));

    Writer::fill("docx", |out| {
        let mut walk = Walk {
            out,
            package,
            reader,
            links: &links,
            styles: &styles,
            lists: Lists::new(&numbering, &styles),
            paper: Paper { colour: colour.unwrap_or(Paint::WHITE), drawn_area },
            fields: Vec::new(),
            references: Vec::new(),
            counts: HashMap::new(),
            boxes: Vec::new(),
            pictures: Vec::new(),
        };
        let margin = |wanted| {
            margins.iter().filter(move |(part, _)| *part == wanted).map(|(part, root)| (Some(*part), root))
        };
        for (part, root) in margin("Header").chain([(None, &root)]).chain(margin("Footer")) {
            walk.out.part = part.map(str::to_owned);
            walk.story(root, Place::default())?;
        }
        let (references, pictures) =
            (std::mem::take(&mut walk.references), std::mem::take(&mut walk.pictures));
        let kinds = [("footnote", "Footnote"), ("endnote", "Endnote"), ("comment", "Comment")];
        let xml = kinds
            .iter()
            .map(|(kind, _)| package.linked(&links, &format!("{kind}s")))
            .collect::<Result<Vec<_>>>()?;
        let roots = xml.iter().map(|xml| Node::parse(xml)).collect::<Result<Vec<_>>>()?;
        // The notes live shorter than the body, so they get a walk of their own.
        let mut walk = Walk { boxes: Vec::new(), ..walk };
        for ((kind, part), root) in kinds.into_iter().zip(&roots) {
            let mut notes: HashMap<_, _> =
                root.all(kind).filter_map(|note| Some((note.attribute("id")?, note))).collect();
            walk.out.part = Some(part.into());
            for reference in references.iter().filter(|reference| reference.kind == kind) {
                if let Some(note) = notes.remove(reference.id.as_str()) {
                    walk.out.mark_item(&reference.mark);
                    walk.story(note, Place { unseen: reference.unseen, ..Place::default() })?;
                    walk.out.mark_item("");
                }
            }
        }
        package.write_pictures(&pictures, reader, walk.out)
    })
}

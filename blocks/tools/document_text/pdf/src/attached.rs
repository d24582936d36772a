//! The files that a PDF carries.

use std::collections::HashSet;

use hayro::hayro_syntax::{
    Pdf,
    object::{Array, Dict, Stream},
};

use crate::fields::text_of;

/// A name tree can refer to itself.
const MOST_NODES: usize = 1000;

/// The content of each attachment whose name ends in `.xml`. It is empty if it cannot be unpacked.
pub fn attached_xml(bytes: &[u8]) -> Vec<Vec<u8>> {
    let Ok(pdf) = Pdf::new(bytes.to_vec()) else { return Vec::new() };
    let Some(root) = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()) else { return Vec::new() };
    let tree = root.get::<Dict<'_>>(b"Names").and_then(|names| names.get::<Dict<'_>>(b"EmbeddedFiles"));
    let (mut open, mut files) = (Vec::from_iter(tree), listed(&root, b"AF"));
    for _ in 0..MOST_NODES {
        let Some(node) = open.pop() else { break };
        open.extend(listed(&node, b"Kids"));
        files.extend(listed(&node, b"Names"));
    }
    let mut seen = HashSet::new();
    let content = |file: &Dict<'_>| {
        let name = text_of(file.get(b"UF").or_else(|| file.get(b"F"))?)?;
        let streams = file.get::<Dict<'_>>(b"EF")?;
        let stream = streams.get::<Stream<'_>>(b"F").or_else(|| streams.get(b"UF"))?;
        let wanted = name.to_ascii_lowercase().ends_with(".xml") && seen.insert(stream.obj_id());
        wanted.then(|| stream.decoded().map(Vec::from).unwrap_or_default())
    };
    files.iter().filter_map(content).collect()
}

fn listed<'a>(node: &Dict<'a>, key: &[u8]) -> Vec<Dict<'a>> {
    node.get::<Array<'a>>(key).map(|list| list.filter_iter::<Dict<'a>>().collect()).unwrap_or_default()
}

//! The numbers that Word puts before list items and headings.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use super::styles::Styles;
use crate::{
    numbering::{BULLET, Counters, spell},
    xml::Node,
};

type ById<'a> = HashMap<Cow<'a, str>, &'a Node<'a>>;

pub struct Lists<'a> {
    styles: &'a Styles<'a>,
    lists: ById<'a>,
    designs: ById<'a>,
    /// Lists of one design count on from each other.
    counters: HashMap<String, Counters>,
    begun: HashSet<(String, usize)>,
}

impl<'a> Lists<'a> {
    pub fn new(root: &'a Node<'a>, styles: &'a Styles<'a>) -> Self {
        let by_id = |name, id| root.all(name).filter_map(|node| Some((node.attribute(id)?, node))).collect();
        let (lists, designs) = (by_id("num", "numId"), by_id("abstractNum", "abstractNumId"));
        Self { styles, lists, designs, counters: HashMap::new(), begun: HashSet::new() }
    }

    fn design(&self, list: &Node) -> Option<&'a Node<'a>> {
        self.designs.get(&*list.value("abstractNumId")?).copied()
    }

    /// Counts the paragraph if it is an item, and gives its marker.
    pub fn marker(&mut self, properties: Option<&Node>, style: &str) -> Option<String> {
        let stated = |name| {
            let own = properties.and_then(|own| own.child("numPr")?.value(name));
            own.or_else(|| {
                self.styles.chain(style).find_map(|style| style.at(&["pPr", "numPr"])?.value(name))
            })
        };
        let id = stated("numId")?.into_owned();
        let depth: usize = stated("ilvl").and_then(|depth| depth.parse().ok()).unwrap_or(0);
        let list = *self.lists.get(id.as_str())?;
        let design = self.design(list)?;
        let linked = design.value("numStyleLink").and_then(|style| {
            let id = self.styles.chain(&style).next()?.at(&["pPr", "numPr"])?.value("numId")?;
            self.design(self.lists.get(&*id)?)
        });
        let design = linked.unwrap_or(design);

        let at = |parent: &'a Node<'a>, name, depth| {
            parent.all(name).find(|node| node.number("ilvl") == Some(depth))
        };
        let level = |depth| {
            at(list, "lvlOverride", depth).and_then(|own| own.child("lvl")).or(at(design, "lvl", depth))
        };
        let start = |depth| level(depth).and_then(|level| level.child("start")?.number("val")).unwrap_or(1);
        let restart =
            at(list, "lvlOverride", depth).and_then(|own| own.child("startOverride")?.number("val"));
        let counters = self.counters.entry(design.attribute("abstractNumId")?.into_owned()).or_default();
        counters.count(
            depth,
            restart.unwrap_or(start(depth)),
            restart.is_some() && self.begun.insert((id, depth)),
        );

        let own = level(depth)?;
        let mut marker = own.value("lvlText")?.into_owned();
        if own.value("numFmt").is_some_and(|format| format == "bullet") {
            return Some(BULLET.into());
        }
        for depth in 0..=depth.min(8) {
            let format =
                level(depth).and_then(|level| level.value("numFmt")).filter(|_| own.child("isLgl").is_none());
            let number = counters.at(depth).unwrap_or(start(depth));
            let number = match format.as_deref() {
                Some("none") => String::new(),
                Some("lowerLetter") => spell(number, "a"),
                Some("upperLetter") => spell(number, "A"),
                Some("lowerRoman") => spell(number, "i"),
                Some("upperRoman") => spell(number, "I"),
                Some("decimalZero") => spell(number, "01"),
                _ => spell(number, "1"),
            };
            marker = marker.replace(&format!("%{}", depth + 1), &number);
        }
        Some(marker)
    }
}

//! How Word's styles and direct formatting make text look.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    drawing,
    look::{self, Look, Paint},
    xml::Node,
};

/// Styles can be based on each other in a circle.
const LONGEST_CHAIN: usize = 32;

pub struct Styles<'a> {
    by_id: HashMap<Cow<'a, str>, &'a Node<'a>>,
    looks: HashMap<Cow<'a, str>, Look>,
    pub usual_paragraph: Cow<'a, str>,
    pub defaults: Look,
}

impl<'a> Styles<'a> {
    pub fn new(root: &'a Node<'a>) -> Self {
        let usual = root.all("style").find(|style| style.is("type", "paragraph") && style.is_on("default"));
        let mut styles = Self {
            by_id: root.all("style").filter_map(|style| Some((style.attribute("styleId")?, style))).collect(),
            looks: HashMap::new(),
            usual_paragraph: usual.and_then(|style| style.attribute("styleId")).unwrap_or_default(),
            defaults: run_look(root.at(&["docDefaults", "rPrDefault", "rPr"])),
        };
        let resolve = |id| styles.chain(id).map(style_look).fold(Look::default(), Look::over);
        let looks = styles.by_id.keys().map(|id| (id.clone(), resolve(id))).collect();
        styles.looks = looks;
        styles
    }

    /// A style, and then those that it is based on.
    pub fn chain(&self, id: &str) -> impl Iterator<Item = &'a Node<'a>> + use<'_, 'a> {
        let base = |style: &&'a Node<'a>| self.by_id.get(&*style.value("basedOn")?).copied();
        std::iter::successors(self.by_id.get(id).copied(), base).take(LONGEST_CHAIN)
    }

    pub fn look(&self, id: &str) -> Option<Look> {
        self.looks.get(id).copied()
    }

    /// What a table's style says of one region, such as `firstRow`.
    pub fn region(&self, id: &str, region: &str) -> Look {
        let regions =
            self.chain(id).flat_map(|style| style.all("tblStylePr")).filter(|node| node.is("type", region));
        regions.map(style_look).fold(Look::default(), Look::over)
    }
}

fn style_look(style: &Node) -> Look {
    let ground = ["pPr", "tcPr", "tblPr"].iter().find_map(|name| shading(style.child(name)));
    run_look(style.child("rPr")).over(Look { ground, ..Look::default() })
}

/// A property that is on if it is there, unless it says otherwise.
pub fn switch(properties: &Node, name: &str) -> Option<bool> {
    properties.child(name).map(|node| node.attribute("val").is_none() || node.is_on("val"))
}

pub fn shading(properties: Option<&Node>) -> Option<Paint> {
    let shading = properties?.child("shd")?;
    let paint = |name| Paint::parse(&shading.attribute(name)?);
    let cover = match shading.attribute("val").as_deref() {
        Some("nil") => return None,
        None | Some("clear") => {
            return paint("fill").or(shading.attribute("themeFill").map(|_| Paint::Varied));
        }
        Some("solid") => 100.0,
        Some(pattern) => pattern.strip_prefix("pct").and_then(|percent| percent.parse().ok()).unwrap_or(50.0),
    };
    Some(paint("color").unwrap_or(Paint::BLACK).over(paint("fill").unwrap_or(Paint::WHITE), cover / 100.0))
}

pub fn run_look(properties: Option<&Node>) -> Look {
    let Some(properties) = properties else { return Look::default() };
    let ink = properties.child("color").map(|colour| {
        let is_paper = colour.is("themeColor", "background1") && colour.attribute("themeShade").is_none();
        let stated = colour.attribute("val").and_then(|value| Paint::parse(&value));
        stated.filter(|_| !is_paper).unwrap_or(if is_paper { Paint::WHITE } else { Paint::Varied })
    });
    let highlight = properties.value("highlight").filter(|name| name != "none");
    let is_outlined =
        properties.child("textOutline").is_some_and(|outline| outline.child("noFill").is_none());
    let effect = properties.child("textFill").map(drawing::fill);
    let half_points =
        |size: Cow<str>| size.parse().map(|size: f32| size / 2.0).ok().or_else(|| look::points(&size, 11.0));
    Look {
        hidden: switch(properties, "vanish"),
        transparent: effect.map(|paint| paint.is_none() && !is_outlined),
        ink: if is_outlined { Some(Paint::Varied) } else { effect.flatten().or(ink) },
        ground: highlight
            .map(|name| Paint::parse(&name).unwrap_or(Paint::Varied))
            .or(shading(Some(properties))),
        points: properties.value("sz").and_then(half_points),
        stretch: properties
            .value("w")
            .and_then(|width| look::points(&format!("{}%", width.trim_end_matches('%')), 1.0)),
        raised: properties.value("vertAlign").map(|how| how == "superscript"),
    }
}

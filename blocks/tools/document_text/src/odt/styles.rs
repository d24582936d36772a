//! How OpenDocument's styles make text look.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    look::{Look, Paint, points},
    xml::Node,
};

pub fn ground(properties: &Node) -> Option<Paint> {
    let paint = |name| Paint::parse(&properties.attribute(name)?);
    match properties.attribute("fill").as_deref() {
        _ if properties.child("background-image").is_some_and(|image| image.attribute("href").is_some()) => {
            Some(Paint::Varied)
        }
        None | Some("none") => paint("background-color"),
        Some("solid") => paint("fill-color").or(Some(Paint::Varied)),
        Some(_) => Some(Paint::Varied),
    }
}

/// By family and name.
pub struct Styles<'a>(pub HashMap<(Cow<'a, str>, Cow<'a, str>), &'a Node<'a>>);

impl<'a> Styles<'a> {
    pub fn new(shared: &'a Node<'a>, own: &'a Node<'a>) -> Self {
        let all = shared.all("styles").chain(own.all("automatic-styles")).flat_map(|all| &all.children);
        let key = |style: &'a Node<'a>| {
            let name = style.attribute("name").filter(|_| style.name != "outline-style").unwrap_or_default();
            (style.attribute("family").unwrap_or(style.name.into()), name)
        };
        Self(all.map(|style| (key(style), style)).collect())
    }

    pub fn get(&self, family: &'a str, name: Cow<'a, str>) -> Option<&'a Node<'a>> {
        self.0.get(&(family.into(), name)).copied()
    }

    /// The look of `node`, whose style is of `family`, within `around`.
    pub fn look(&self, family: &'a str, node: &'a Node<'a>, around: Look) -> Look {
        let first = node.attribute("style-name").and_then(|name| self.get(family, name));
        let chain =
            std::iter::successors(first, |style| self.get(family, style.attribute("parent-style-name")?));
        let chain: Vec<_> =
            chain.take(32).chain(self.get(family, "".into()).filter(|_| family == "paragraph")).collect();
        let mut fill = None;
        let look = chain.iter().rev().flat_map(|style| &style.children).fold(around, |under, properties| {
            if properties.name != "text-properties" {
                // A style can take away the fill of the one that it is based on.
                fill = ground(properties).or(fill.filter(|_| !properties.is("fill", "none")));
                return under;
            }
            let is_automatic = properties.is_on("use-window-font-color") || properties.is_on("text-outline");
            let percent = |name| points(&properties.attribute(name)?, 1.0);
            let look = Look {
                hidden: properties.attribute("display").map(|display| display == "none"),
                transparent: percent("opacity").map(|opacity| opacity < 0.1),
                ink: if is_automatic {
                    Some(Paint::Varied)
                } else {
                    properties.attribute("color").and_then(|ink| Paint::parse(&ink))
                },
                ground: ground(properties),
                points: properties
                    .attribute("font-size")
                    .and_then(|size| points(&size, under.points.unwrap_or(12.0))),
                stretch: percent("text-scale"),
                raised: properties
                    .attribute("text-position")
                    .map(|at| at.starts_with("super") || at.starts_with(|c| ('1'..='9').contains(&c))),
            };
            look.over(under)
        });
        Look {
            ground: look.ground.filter(|_| look.ground != around.ground).or(fill).or(around.ground),
            ..look
        }
    }

    pub fn drawn_area(&self, root: &'a Node<'a>) -> f32 {
        let area = |node: &'a Node<'a>| {
            let [width, height] = ["width", "height"].map(|side| points(&node.attribute(side)?, 0.0));
            let area = width? * height?;
            let fill = self
                .look("graphic", node, Look::default())
                .ground
                .or(node.child("image").map(|_| Paint::Varied))?;
            (!fill.blends_with(Paint::WHITE) && !node.is("anchor-type", "as-char")).then_some(area)
        };
        root.descendants().filter(|node| SHAPES.contains(&node.name)).filter_map(area).sum()
    }
}

pub const SHAPES: [&str; 6] = ["frame", "custom-shape", "rect", "ellipse", "polygon", "path"];

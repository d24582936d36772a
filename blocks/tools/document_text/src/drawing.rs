//! Shapes and pictures, in DrawingML and in the older VML.

use crate::{
    look::{self, MARKED_HIDDEN, OFF_PAGE, Paint, TINY, Why},
    xml::Node,
};

const UNITS_PER_POINT: f32 = 12_700.0;
/// Further than any margin, and than the long side of A3, in points.
pub const BEFORE_PAGE: f32 = -600.0;
pub const AFTER_PAGE: f32 = 1200.0;
pub const VML_SHAPES: [&str; 4] = ["shape", "rect", "roundrect", "oval"];

/// The fill that `properties` state, if it covers anything.
pub fn fill(properties: &Node) -> Option<Paint> {
    let fill =
        properties.children.iter().find(|child| child.name.ends_with("Fill") && child.name != "noFill")?;
    let colour = fill.children.iter().find(|child| !child.name.is_empty());
    let Some(colour) = colour.filter(|_| fill.name == "solidFill") else { return Some(Paint::Varied) };
    let is_adjusted = colour.children.iter().any(|child| !child.name.is_empty());
    Some(match colour.attribute("val").as_deref() {
        _ if is_adjusted => Paint::Varied,
        Some("bg1" | "lt1" | "window") => Paint::WHITE,
        value => value.and_then(Paint::parse).unwrap_or(Paint::Varied),
    })
}

/// What a shape puts behind its text.
pub fn ground(shape: &Node) -> Option<Paint> {
    if let Some(properties) = shape.child("spPr") {
        let styled = shape.at(&["style", "fillRef"]).filter(|fill| !fill.is("idx", "0"));
        fill(properties).or(styled.filter(|_| properties.child("noFill").is_none()).map(|_| Paint::Varied))
    } else if shape.child("imagedata").is_some() {
        Some(Paint::Varied)
    } else if shape.is("filled", "f") || shape.is("filled", "false") {
        None
    } else {
        let colour = shape.attribute("fillcolor")?;
        Some(colour.split(' ').next().and_then(Paint::parse).unwrap_or(Paint::Varied))
    }
}

fn vml_style(shape: &Node, name: &str) -> Option<String> {
    let style = shape.attribute("style")?;
    let (_, value) =
        style.split(';').filter_map(|pair| pair.split_once(':')).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}

fn size(shape: &Node) -> Option<[f32; 2]> {
    match shape.child("extent") {
        Some(extent) => {
            Some([extent.number::<f32>("cx")?, extent.number("cy")?].map(|side| side / UNITS_PER_POINT))
        }
        None => Some([
            look::points(&vml_style(shape, "width")?, 0.0)?,
            look::points(&vml_style(shape, "height")?, 0.0)?,
        ]),
    }
}

pub fn unseen(shape: &Node) -> Option<Why> {
    let offsets = [("positionH", "margin-left"), ("positionV", "margin-top")].map(|(position, margin)| {
        match shape.at(&[position, "posOffset"]) {
            Some(offset) => offset.text().trim().parse().ok().map(|units: f32| units / UNITS_PER_POINT),
            None => look::points(&vml_style(shape, margin)?, 0.0),
        }
    });
    let is_off = |(offset, side): (Option<f32>, f32)| {
        offset.is_some_and(|at| at + side < BEFORE_PAGE || at > AFTER_PAGE)
    };
    let grows = || shape.find("spAutoFit").is_some() || shape.child("extent").is_none();
    if shape.child("docPr").is_some_and(|about| about.is_on("hidden"))
        || vml_style(shape, "visibility").is_some_and(|value| value == "hidden")
    {
        Some(MARKED_HIDDEN)
    } else if offsets.into_iter().zip(size(shape).unwrap_or_default()).any(is_off) {
        Some(OFF_PAGE)
    } else {
        size(shape).is_some_and(|sides| sides.iter().any(|&side| side < 3.0) && !grows()).then_some(TINY)
    }
}

/// How much of the paper floating drawings colour, in square points.
pub fn drawn_area(node: &Node) -> f32 {
    let colours = |shape: &Node| ground(shape).is_some_and(|paint| !paint.blends_with(Paint::WHITE));
    let is_backdrop = match node.name {
        "Fallback" => return 0.0,
        // Text flows around any other drawing, but a text box can lie on it.
        "anchor" | "inline" => {
            let is_under = node.child("wrapNone").is_some() || node.find("txbxContent").is_some();
            is_under
                && node.descendants().any(|part| part.name == "pic" || part.name == "wsp" && colours(part))
        }
        "group" => node.descendants().any(colours),
        name if VML_SHAPES.contains(&name) => colours(node) && vml_style(node, "position").is_some(),
        _ => return node.children.iter().map(drawn_area).sum(),
    };
    size(node).filter(|_| is_backdrop && unseen(node).is_none()).map_or(0.0, |[width, height]| width * height)
}

//! How a workbook's cells look, and how their numbers are displayed.

use std::collections::HashMap;

use ssfmt::{NumberFormat, format_code_from_id};

use crate::{
    look::{Look, Paint},
    xml::Node,
};

#[derive(Default)]
pub struct CellStyle {
    pub look: Look,
    /// `None` is the general format.
    pub format: Option<NumberFormat>,
    /// The format `;;;` shows nothing, whatever the cell holds.
    pub is_blank: bool,
}

/// The theme's colours, in the order in which cells count them.
pub struct Palette([Option<Paint>; 10]);

impl Palette {
    pub fn new(theme: &Node) -> Self {
        let names =
            ["lt1", "dk1", "lt2", "dk2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6"];
        Self(names.map(|name| {
            let stated = theme.at(&["themeElements", "clrScheme", name]).and_then(|colour| {
                Paint::parse(
                    &colour.value("srgbClr").or_else(|| colour.child("sysClr")?.attribute("lastClr"))?,
                )
            });
            stated.or((name == "lt1").then_some(Paint::WHITE)).or((name == "dk1").then_some(Paint::BLACK))
        }))
    }

    fn paint(&self, colour: &Node) -> Paint {
        let base = match (
            colour.attribute("rgb"),
            colour.number::<usize>("theme"),
            colour.number::<u8>("indexed"),
        ) {
            (Some(argb), ..) => argb.get(argb.len().saturating_sub(6)..).and_then(Paint::parse),
            (_, Some(index), _) => self.0.get(index).copied().flatten(),
            (.., Some(0 | 8)) => Some(Paint::BLACK),
            (.., Some(1 | 9)) => Some(Paint::WHITE),
            _ => None,
        };
        let tint: f32 = colour.number("tint").unwrap_or(0.0);
        (if tint < 0.0 { Paint::BLACK } else { Paint::WHITE }).over(base.unwrap_or(Paint::Varied), tint.abs())
    }

    pub fn font(&self, font: &Node) -> Look {
        Look {
            ink: font.child("color").map(|colour| self.paint(colour)),
            points: font.child("sz").and_then(|size| size.number("val")),
            ..Look::default()
        }
    }

    fn fill(&self, fill: &Node) -> Option<Paint> {
        let Some(pattern) = fill.child("patternFill") else {
            return fill.child("gradientFill").map(|_| Paint::Varied);
        };
        match &*pattern.attribute("patternType")? {
            "none" => None,
            "solid" => Some(pattern.child("fgColor").map_or(Paint::Varied, |colour| self.paint(colour))),
            _ => Some(Paint::Varied),
        }
    }
}

/// Formats that follow the reader's region have no one spelling, so dates get the unambiguous one.
fn built_in(id: u32) -> Option<&'static str> {
    match id {
        14 | 27..=31 | 34..=36 | 50..=58 => Some("yyyy-mm-dd"),
        22 => Some("yyyy-mm-dd hh:mm"),
        32 | 33 => Some("h:mm:ss"),
        5 | 6 | 41 | 42 => Some("#,##0"),
        7 | 8 | 43 | 44 => Some("#,##0.00"),
        _ => format_code_from_id(id),
    }
}

pub fn cell_styles(root: &Node, palette: &Palette) -> Vec<CellStyle> {
    let list = |group, name| root.all(group).flat_map(move |group| group.all(name));
    let fonts: Vec<_> = list("fonts", "font").map(|font| palette.font(font)).collect();
    let fills: Vec<_> = list("fills", "fill").map(|fill| palette.fill(fill)).collect();
    let codes: HashMap<u32, _> = list("numFmts", "numFmt")
        .filter_map(|format| format.number("numFmtId").zip(format.attribute("formatCode")))
        .collect();
    let style = |style: &Node| {
        let id = style.number("numFmtId").unwrap_or(0);
        let code = codes.get(&id).map(|code| &**code).or(built_in(id)).unwrap_or("General");
        let font = fonts.get(style.number("fontId").unwrap_or(0_usize)).copied().unwrap_or_default();
        let is_general = code.eq_ignore_ascii_case("general") || code == "@";
        CellStyle {
            look: Look {
                ground: fills.get(style.number("fillId").unwrap_or(0_usize)).copied().flatten(),
                ..font
            },
            format: if is_general { None } else { NumberFormat::parse(code).ok() },
            is_blank: code.matches(';').count() == 3 && code.chars().all(|c| matches!(c, ';' | '"' | ' ')),
        }
    };
    list("cellXfs", "xf").map(style).collect()
}

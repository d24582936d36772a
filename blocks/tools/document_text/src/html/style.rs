//! What an element's attributes and declarations do to the text within.

use std::{borrow::Cow, collections::HashMap, rc::Rc};

use scraper::node::Element;

use super::css::Declaration;
use crate::look::{Look, OFF_PAGE, Paint, TINY, TRANSPARENT, Why, points};

pub const NOT_DISPLAYED: Why = "set not to be displayed";
const SVG: [&str; 4] = ["svg", "g", "text", "tspan"];
const CLIPPED: Why = "clipped so that nothing of it shows";
/// How far text must be moved, in points, to be off any screen.
const BEFORE_SCREEN: f32 = -370.0;
const AFTER_SCREEN: f32 = 3000.0;

/// What an element hands down.
#[derive(Clone)]
pub struct Style {
    ink: Paint,
    ink_cover: f32,
    ground: Paint,
    points: f32,
    opacity: f32,
    is_invisible: bool,
    /// A shadow, a stroke or a background clipped to the letters shows them in any colour.
    is_outlined: bool,
    /// A cause that nothing within can undo.
    gone: Option<Why>,
    variables: Rc<HashMap<String, String>>,
    pub keeps_spaces: bool,
    /// Not inherited. `None` leaves it to the tag.
    pub is_block: Option<bool>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            ink: Paint::BLACK,
            ink_cover: 1.0,
            ground: Paint::WHITE,
            points: 12.0,
            opacity: 1.0,
            is_invisible: false,
            is_outlined: false,
            gone: None,
            variables: Rc::default(),
            keeps_spaces: false,
            is_block: None,
        }
    }
}

fn colour(value: &str) -> Option<(Paint, f32)> {
    let [red, green, blue, alpha] = csscolorparser::parse(value).ok()?.to_rgba8();
    Some((Paint::Rgb([red, green, blue]), f32::from(alpha) / 255.0))
}

/// The arguments of the first call of a function whose name starts so.
fn arguments<'a>(value: &'a str, function: &str) -> impl Iterator<Item = &'a str> {
    let list = value.split_once(function).and_then(|(_, rest)| rest.split_once('(')?.1.split(')').next());
    list.unwrap_or_default().split([',', ' ']).filter(|argument| !argument.is_empty())
}

/// Words, where a function with its arguments is one.
fn terms(value: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    value.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ' ' && depth == 0
    })
}

fn fraction(value: &str) -> Option<f32> {
    value.parse().ok().or_else(|| points(value, 1.0))
}

impl Style {
    pub fn unseen(&self) -> Option<Why> {
        let cover = if self.is_outlined { 1.0 } else { self.ink_cover } * self.opacity;
        let ink = if self.is_outlined { Paint::Varied } else { self.ink.over(self.ground, cover) };
        let look = Look { ink: Some(ink), points: Some(self.points), ..Look::default() };
        let faded = (cover < 0.1).then_some(TRANSPARENT);
        self.gone.or(self.is_invisible.then_some(NOT_DISPLAYED)).or(faded).or(look.unseen_on(self.ground))
    }

    fn resolve<'a>(&self, value: &'a str) -> Cow<'a, str> {
        let mut value = Cow::Borrowed(value);
        for _ in 0..8 {
            let Some((before, rest)) = value.split_once("var(").filter(|_| value.len() < 2000) else { break };
            let (inner, after) = rest.split_once(')').unwrap_or((rest, ""));
            let (name, fallback) = inner.split_once(',').unwrap_or((inner, "unknown"));
            let known = self.variables.get(name.trim()).map_or(fallback.trim(), String::as_str);
            let closing = if fallback.contains('(') && known == fallback.trim() { ")" } else { "" };
            let after = if fallback.contains('(') { after.strip_prefix(')').unwrap_or(after) } else { after };
            value = format!("{before}{known}{closing}{after}").into();
        }
        value
    }

    pub fn of(&self, element: &Element, declarations: &[Declaration]) -> Self {
        let mut style = Self { is_block: None, ..self.clone() };
        for Declaration { name, value, .. } in
            declarations.iter().filter(|found| found.name.starts_with("--"))
        {
            if style.variables.get(name) != Some(value) {
                Rc::make_mut(&mut style.variables).insert(name.clone(), value.clone());
            }
        }
        let last = |names: &[&str]| declarations.iter().rfind(|found| names.contains(&found.name.as_str()));
        let resolver = style.clone();
        let any = |names: &[&str]| last(names).map(|found| resolver.resolve(&found.value));
        let get = |name: &str| any(&[name]);
        let tag = element.name();

        let attribute = match tag {
            "font" => element.attr("color"),
            "body" => element.attr("text"),
            "a" if element.attr("href").is_some() => Some("#00e"),
            _ => None,
        };
        match get("-webkit-text-fill-color").or(get("color")).as_deref().or(attribute) {
            None | Some("inherit" | "currentcolor" | "unset") => {}
            Some(value) => (style.ink, style.ink_cover) = colour(value).unwrap_or((Paint::Varied, 1.0)),
        }
        let is_picture = |value: &str| value.contains("url(") || value.contains("gradient(");
        let fill = any(&["background", "background-color"]);
        let fill = fill.as_deref().or(element.attr("bgcolor")).unwrap_or_default();
        if any(&["background", "background-image"]).is_some_and(|value| is_picture(&value))
            || element.attr("background").is_some()
            || fill == "unknown"
        {
            style.ground = Paint::Varied;
        } else if let Some((paint, cover)) = terms(fill).filter(|term| term.len() > 2).find_map(colour) {
            style.ground = if cover == 0.0 { self.ground } else { paint.over(self.ground, cover) };
        }
        let clips_ground =
            any(&["background-clip", "-webkit-background-clip"]).is_some_and(|value| value == "text");
        let shadow = any(&["text-shadow", "-webkit-text-stroke"]).unwrap_or_default();
        let stands_out =
            |(paint, cover): (Paint, f32)| !paint.over(style.ground, cover).blends_with(style.ground);
        style.is_outlined |= clips_ground || terms(&shadow).filter_map(colour).any(stands_out);

        if let Some(font) = any(&["font", "font-size"]) {
            let sizes = terms(&font).filter_map(|term| term.split('/').next());
            let size = sizes
                .filter(|size| *size == "0" || size.parse::<f32>().is_err())
                .find_map(|size| points(size, self.points));
            style.points = size.unwrap_or(if font == "inherit" { self.points } else { 12.0 });
        } else if tag == "font" && element.attr("size").is_some() {
            style.points = 12.0;
        }
        let filter = get("filter").and_then(|filter| fraction(arguments(&filter, "opacity").next()?));
        let is_animated = any(&["animation", "animation-name"]).is_some_and(|value| value.contains("fade"));
        style.opacity *= get("opacity")
            .and_then(|value| fraction(&value))
            .or(filter)
            .filter(|_| !is_animated)
            .unwrap_or(1.0)
            .clamp(0.0, 1.0);
        style.is_invisible = get("visibility").map_or(self.is_invisible, |value| {
            value != "visible" && (self.is_invisible || value == "hidden" || value == "collapse")
        });
        style.keeps_spaces = get("white-space")
            .map_or(self.keeps_spaces || matches!(tag, "pre" | "textarea"), |value| value.starts_with("pre"));

        // SVG says in attributes what HTML says in styles.
        let display =
            get("display").or(element.attr("display").filter(|_| SVG.contains(&tag)).map(Cow::Borrowed));
        style.is_block = display
            .as_deref()
            .filter(|value| *value != "none")
            .map(|value| !value.starts_with("inline") && value != "contents");
        let is_closed = element.attr("hidden").is_some() || tag == "dialog" && element.attr("open").is_none();
        let length = |name: &str| {
            get(name)
                .and_then(|value| points(&value, if value.ends_with('%') { 600.0 } else { style.points }))
        };
        let is_flat = |names: [&str; 2]| names.into_iter().filter_map(length).any(|length| length <= 1.5);
        let overflows = any(&["overflow", "overflow-x", "overflow-y"]).is_none_or(|value| value == "visible");
        let is_placed = get("position").is_some_and(|value| value != "static");
        let transform = get("transform").unwrap_or_default();
        let margin = get("margin").unwrap_or_default();
        let mut shifts = ["text-indent", "margin-left", "margin-top"].into_iter().filter_map(length).chain(
            arguments(&transform, "translate")
                .chain(terms(&margin))
                .filter_map(|shift| points(shift, style.points)),
        );
        let is_off = shifts.any(|shift| !(BEFORE_SCREEN..AFTER_SCREEN).contains(&shift))
            || is_placed
                && ["left", "top", "right", "bottom"].into_iter().any(|side| {
                    length(side)
                        .is_some_and(|shift| shift < BEFORE_SCREEN || shift > AFTER_SCREEN && side != "top")
                });
        let is_clipped = get("clip").is_some_and(|clip| {
            clip.starts_with("rect")
                && arguments(&clip, "rect").all(|edge| points(edge, 0.0).is_some_and(|edge| edge <= 1.0))
        }) || get("clip-path").is_some_and(|path| {
            ["inset(50%", "inset(100%", "circle(0)", "circle(0p"].iter().any(|shape| path.starts_with(shape))
        });
        style.gone = self.gone.or(
            if display.map_or(is_closed, |value| value == "none")
                || get("content-visibility").is_some_and(|value| value == "hidden")
            {
                Some(NOT_DISPLAYED)
            } else if is_clipped
                || !overflows && (is_flat(["height", "max-height"]) || is_flat(["width", "max-width"]))
            {
                Some(CLIPPED)
            } else if arguments(&transform, "scale").filter_map(fraction).any(|scale| scale.abs() < 0.1) {
                Some(TINY)
            } else {
                is_off.then_some(OFF_PAGE)
            },
        );
        style
    }

    /// For text laid over a picture, whose colours are unknown.
    pub fn on_picture(self) -> Self {
        Self { ground: Paint::Varied, ..self }
    }
}

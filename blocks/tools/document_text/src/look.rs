//! Whether text can be seen, judged the same way in every format.

pub type Why = &'static str;

pub const MARKED_HIDDEN: Why = "formatted as hidden";
pub const OFF_PAGE: Why = "placed off the page";
pub const TINY: Why = "too small to read";
pub const TRANSPARENT: Why = "transparent";
pub const BLENDS_IN: Why = "in the colour of its background";

const SMALLEST_POINTS: f32 = 3.5;
/// Of 255, in each channel. Light grey small print on white differs by more.
const LEAST_DIFFERENCE: u8 = 24;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Paint {
    Rgb([u8; 3]),
    /// A picture, a gradient, or the automatic colour that contrasts with any background.
    Varied,
}

impl Paint {
    pub const WHITE: Self = Self::Rgb([255; 3]);
    pub const BLACK: Self = Self::Rgb([0; 3]);

    /// A CSS colour, or six hex digits. `None` for `auto`, `none` and `transparent`.
    pub fn parse(colour: &str) -> Option<Self> {
        let [red, green, blue, alpha] = csscolorparser::parse(colour).ok()?.to_rgba8();
        (alpha > 0).then_some(Self::Rgb([red, green, blue]))
    }

    /// This paint over `under`, covering from 0 to 1.
    pub fn over(self, under: Self, cover: f32) -> Self {
        match (self, under) {
            _ if cover >= 1.0 => self,
            (Self::Rgb(mut top), Self::Rgb(under)) => {
                for (top, under) in top.iter_mut().zip(under) {
                    *top = (f32::from(*top) * cover + f32::from(under) * (1.0 - cover)).round() as u8;
                }
                Self::Rgb(top)
            }
            _ => Self::Varied,
        }
    }

    pub fn blends_with(self, other: Self) -> bool {
        matches!((self, other), (Self::Rgb(a), Self::Rgb(b))
            if a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= LEAST_DIFFERENCE))
    }
}

/// What a style or a piece of text says of its looks. `None` leaves it to what lies around.
#[derive(Debug, Clone, Copy, Default)]
pub struct Look {
    pub hidden: Option<bool>,
    pub transparent: Option<bool>,
    pub ink: Option<Paint>,
    /// `None` throughout is the bare page.
    pub ground: Option<Paint>,
    pub points: Option<f32>,
    /// The width of letters, where 1 is normal.
    pub stretch: Option<f32>,
    pub raised: Option<bool>,
}

impl Look {
    pub fn over(self, under: Self) -> Self {
        Self {
            hidden: self.hidden.or(under.hidden),
            transparent: self.transparent.or(under.transparent),
            ink: self.ink.or(under.ink),
            ground: self.ground.or(under.ground),
            points: self.points.or(under.points),
            stretch: self.stretch.or(under.stretch),
            raised: self.raised.or(under.raised),
        }
    }

    pub fn unseen_on(&self, page: Paint) -> Option<Why> {
        if self.hidden == Some(true) {
            Some(MARKED_HIDDEN)
        } else if self.transparent == Some(true) {
            Some(TRANSPARENT)
        } else if self.points.is_some_and(|points| points < SMALLEST_POINTS)
            || self.stretch.is_some_and(|stretch| stretch < 0.2)
        {
            Some(TINY)
        } else {
            self.ink.is_some_and(|ink| ink.blends_with(self.ground.unwrap_or(page))).then_some(BLENDS_IN)
        }
    }
}

/// The paper of a word processor's document. Templates put light text over floating drawings, and
/// only laying out the page would tell what lies where. So such text counts as seen for as long as
/// the drawings have room for it.
pub struct Paper {
    pub colour: Paint,
    /// In square points.
    pub drawn_area: f32,
}

impl Paper {
    pub fn write(&mut self, text: &str, look: &Look, unseen: Option<Why>, out: &mut crate::writer::Writer) {
        let mut unseen = unseen.or(look.unseen_on(self.colour));
        if unseen == Some(BLENDS_IN) && look.ground.is_none() {
            let needed = text.chars().count() as f32 * look.points.unwrap_or(11.0).powi(2) * 0.5;
            if needed > 0.0 && needed <= self.drawn_area {
                (self.drawn_area, unseen) = (self.drawn_area - needed, None);
                out.note(
                    "Text in the page's colour was read, because the page has drawings that it can lie on.",
                );
            }
        }
        if look.raised == Some(true) { out.write(&raise(text), unseen) } else { out.write(text, unseen) }
    }
}

/// Keeps a footnote mark or a power apart from the number before it.
pub fn raise(text: &str) -> String {
    let raised = |c: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(c.to_digit(10)? as usize);
    text.chars().map(|c| raised(c).unwrap_or(c)).collect()
}

/// A length such as `2.5cm` or `80%` in points, where `em` is what 100% stands for.
pub fn points(length: &str, em: f32) -> Option<f32> {
    let length = length.trim();
    let (number, unit) =
        length.split_at(length.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%').len());
    let unit = match unit {
        "pt" => 1.0,
        "px" | "" => 0.75,
        "in" => 72.0,
        "cm" => 28.35,
        "mm" => 2.835,
        "pc" | "rem" => 12.0,
        "em" => em,
        "ex" | "ch" => em / 2.0,
        "%" => em / 100.0,
        "vw" | "vh" | "vmin" | "vmax" => 7.5,
        _ => return None,
    };
    Some(number.parse::<f32>().ok()? * unit)
}

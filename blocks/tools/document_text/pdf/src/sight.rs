//! Decides which glyphs a reader can see.

use hayro::kurbo::{Point, Rect};

use crate::doubles::drop_doubles;
use crate::glyph::Glyph;
use crate::record::{Drawing, Run};
use crate::scene::{Ink, Rgb, blend, contrast};

/// In points. The smallest print on real invoices is about 4.
const LEAST_SIZE: f64 = 3.05;
/// Grey `#e6e6e6` on white.
const LEAST_CONTRAST: f32 = 0.1;
/// From this size on, as for a watermark, a third of that contrast is enough.
const LARGE: f64 = 30.0;
/// How many characters may run over the edge of a cell or page before that is reported.
const OVERFLOW: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unseen {
    OffPage,
    Clipped,
    Tiny,
    Invisible,
    Transparent,
    Background,
    Covered,
    Layer,
    Replacement,
}

impl Unseen {
    pub fn why(self) -> &'static str {
        match self {
            Self::OffPage => "is off the page",
            Self::Clipped => "is clipped away",
            Self::Tiny => "is too tiny to read",
            Self::Invisible => "is drawn as invisible",
            Self::Transparent => "is transparent",
            Self::Background => "has the colour of its background",
            Self::Covered => "is covered by a shape or picture",
            Self::Layer => "is in a layer that is switched off",
            Self::Replacement => "is replacement text that is never drawn",
        }
    }

    pub fn is_cut_off(self) -> bool {
        matches!(self, Self::OffPage | Self::Clipped)
    }
}

#[derive(Default)]
pub struct Sight {
    pub seen: Vec<Glyph>,
    pub unseen: Vec<(Unseen, Vec<Glyph>)>,
    /// Some of `seen` is the text layer of a scan.
    pub text_layer: bool,
    /// The end of a line was cut off, as in a cell that is too narrow.
    pub overflow: bool,
}

pub type Judged = (Glyph, Option<Unseen>);

pub fn look(drawing: &Drawing<'_>, page: Rect) -> Sight {
    // A space shares the lot of the glyph before it.
    let mut last = None;
    let judge = |glyph: &Glyph| {
        if let Some(run) = drawing.runs.get(glyph.run).filter(|_| glyph.char != ' ') {
            last = judge(glyph, run, drawing, page);
        }
        (*glyph, last)
    };
    let mut judged: Vec<Judged> = drawing.glyphs.iter().map(judge).collect();
    drop_doubles(&mut judged);
    accept_stencils(&mut judged, drawing);
    let mut sight = Sight { text_layer: accept_text_layer(&mut judged, drawing, page), ..Sight::default() };
    let stretches: Vec<&[Judged]> = judged.chunk_by(|one, next| one.1 == next.1).collect();
    for (index, stretch) in stretches.iter().enumerate() {
        let glyphs = stretch.iter().map(|(glyph, _)| *glyph);
        let (Some((first, Some(why))), Some((last, _))) = (stretch.first(), stretch.last()) else {
            sight.seen.extend(glyphs);
            continue;
        };
        let before = index.checked_sub(1).and_then(|index| stretches.get(index)?.last());
        let before = before.filter(|(glyph, unseen)| unseen.is_none() && glyph.is_followed_by(first, 0.6));
        let after = stretches.get(index + 1).and_then(|stretch| stretch.first());
        let after = after.filter(|(glyph, unseen)| unseen.is_none() && last.is_followed_by(glyph, 0.6));
        let alike = |(glyph, _): &Judged| same_ink(drawing, glyph, first);
        match why {
            // A letter or two of a legible word may cross a patch of their own colour.
            Unseen::Background if stretch.len() <= 2 && before.into_iter().chain(after).any(alike) => {
                sight.seen.extend(glyphs);
            }
            _ if why.is_cut_off() && stretch.len() <= OVERFLOW && before.or(after).is_some() => {
                sight.overflow = true
            }
            _ => sight.unseen.push((*why, glyphs.collect())),
        }
    }
    sight
}

fn same_ink(drawing: &Drawing<'_>, one: &Glyph, other: &Glyph) -> bool {
    match [one, other].map(|glyph| drawing.runs.get(glyph.run).map(|run| &run.mark.ink)) {
        [Some(Ink::Solid(one)), Some(Ink::Solid(other))] => one == other,
        _ => one.run == other.run,
    }
}

/// One point of a glyph that differs from its surroundings is enough, so a line through it hides nothing.
fn judge(glyph: &Glyph, run: &Run<'_>, drawing: &Drawing<'_>, page: Rect) -> Option<Unseen> {
    let least = if glyph.size < LARGE { LEAST_CONTRAST } else { LEAST_CONTRAST / 3.0 };
    let at = |across, up| {
        let point = glyph.point(across, up);
        let Some((colour @ [.., alpha], mode)) = run.mark.at(point) else {
            return Some(if page.contains(point) { Unseen::Clipped } else { Unseen::OffPage });
        };
        if run.invisible {
            return Some(Unseen::Invisible);
        }
        if glyph.size * (run.stretch * 2.0).min(1.0) < LEAST_SIZE {
            return Some(Unseen::Tiny);
        }
        let stack = drawing.scene.stack(point, run.painted);
        let inked = blend(stack.under, colour, mode);
        if contrast(stack.shown(inked), stack.shown(stack.under)) >= least {
            None
        } else if contrast(inked, stack.under) >= least {
            Some(Unseen::Covered)
        } else {
            Some(if alpha < 0.5 { Unseen::Transparent } else { Unseen::Background })
        }
    };
    let why = at(0.5, 0.3)?;
    [(0.25, 0.15), (0.75, 0.45)].into_iter().all(|(across, up)| at(across, up).is_some()).then_some(why)
}

/// A scan's text layer cannot be seen, but is most of the page's text and lies where the picture has
/// print. Lines over blank paper stay hidden.
fn accept_text_layer(judged: &mut [Judged], drawing: &Drawing<'_>, page: Rect) -> bool {
    let may_be = |unseen| matches!(unseen, Some(Unseen::Invisible | Unseen::Transparent | Unseen::Covered));
    let seen = judged.iter().filter(|(_, unseen)| unseen.is_none()).count();
    let candidates = judged.iter().filter(|(_, unseen)| may_be(*unseen)).count();
    if candidates <= 2 * seen || !drawing.may_be_scan(page) {
        return false;
    }
    let lines: Vec<(&mut [Judged], usize)> = judged
        .chunk_by_mut(same_line)
        .filter(|line| line.first().is_some_and(|(_, unseen)| may_be(*unseen)))
        .map(|line| {
            let printed = line.iter().filter(|(glyph, _)| has_print(glyph, drawing)).count();
            (line, printed)
        })
        .collect();
    let is_layer = 3 * lines.iter().map(|(_, printed)| printed).sum::<usize>() > candidates;
    // OCR often sets a line a little beside its print, so any print at all will do for one line.
    for (line, _) in lines.into_iter().filter(|(_, printed)| is_layer && *printed > 0) {
        line.iter_mut().for_each(|(_, unseen)| *unseen = None);
    }
    is_layer
}

/// Letters filled with a gradient or picture are a mask or clip for it, and their own paint is invisible.
fn accept_stencils(judged: &mut [Judged], drawing: &Drawing<'_>) {
    let is_mask = |glyph: &Glyph| {
        let point = glyph.centre();
        drawing.scene.marks_at(point).any(|mark| {
            let shows = || {
                let behind = drawing.scene.stack(point, usize::MAX).under;
                let paint = mark.ink.at(point, mark.region.bounds);
                contrast(blend(behind, paint, mark.glaze.blend), behind) * mark.glaze.opacity
                    >= LEAST_CONTRAST
            };
            mark.glaze.mask.as_ref().is_some_and(|mask| mask.has(glyph)) && shows()
        })
    };
    let is_clip = |glyph: &Glyph| {
        let next = drawing.runs.get(glyph.run).and_then(|run| drawing.scene.marks.get(run.painted));
        next.filter(|mark| mark.region.within.is_some()).is_some_and(|mark| {
            varies(glyph, |point| [f32::from(mark.region.contains(point)); 3]) && has_print(glyph, drawing)
        })
    };
    for line in judged.chunk_by_mut(same_line) {
        if matches!(line.first(), Some((_, Some(Unseen::Invisible | Unseen::Transparent))))
            && 2 * line.iter().filter(|(glyph, _)| is_mask(glyph) || is_clip(glyph)).count() > line.len()
        {
            line.iter_mut().for_each(|(_, unseen)| *unseen = None);
        }
    }
}

fn same_line(one: &Judged, next: &Judged) -> bool {
    one.1 == next.1 && one.0.is_followed_by(&next.0, 2.0)
}

fn has_print(glyph: &Glyph, drawing: &Drawing<'_>) -> bool {
    varies(glyph, |point| drawing.scene.stack(point, usize::MAX).under)
}

/// Whether the colour changes across a glyph's place, as it does with a letter and not with a rule.
fn varies(glyph: &Glyph, colour: impl Fn(Point) -> Rgb) -> bool {
    [0.3, 0.1, 0.6, -0.15, 0.85].into_iter().any(|up| {
        let first = colour(glyph.point(0.0, up));
        (1..8).any(|step| contrast(first, colour(glyph.point(f64::from(step) / 8.0, up))) > 0.2)
    })
}

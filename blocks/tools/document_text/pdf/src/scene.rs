//! The shapes and pictures of a page, and the colour that they give any one point.
//!
//! Asking for a few points per glyph is much cheaper than rendering, and tells what a glyph changes.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use hayro::hayro_interpret::pattern::{Pattern, ShadingPattern, TilingPattern};
use hayro::hayro_interpret::{BlendMode, FillRule, ImageData, LumaData, MaskType, Paint, SoftMask};
use hayro::kurbo::{Affine, BezPath, Point, Rect, Shape};

use crate::glyph::Glyph;
use crate::grid::Grid;
use crate::record::{Drawing, Pictures, Recorder};

pub type Rgb = [f32; 3];
pub type Rgba = [f32; 4];
pub const PAPER: Rgb = [1.0; 3];
const CLEAR: Rgba = [0.0; 4];

/// How far apart two colours look, from 0 to 1.
pub fn contrast([r0, g0, b0]: Rgb, [r1, g1, b1]: Rgb) -> f32 {
    (0.3 * (r0 - r1).powi(2) + 0.59 * (g0 - g1).powi(2) + 0.11 * (b0 - b1).powi(2)).sqrt()
}

/// A shape, cut down by the shapes that clip it.
pub struct Region {
    pub bounds: Rect,
    /// None where the bounds say it all.
    pub path: Option<(BezPath, FillRule)>,
    pub within: Option<Rc<Region>>,
}

impl Region {
    pub fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && std::iter::successors(Some(self), |region| region.within.as_deref()).all(
                |region| match &region.path {
                    None => true,
                    Some((path, FillRule::NonZero)) => path.winding(point) != 0,
                    Some((path, FillRule::EvenOdd)) => path.winding(point) % 2 != 0,
                },
            )
    }
}

pub enum Ink<'a> {
    Solid(Rgba),
    Shading(Box<(ShadingPattern, OnceCell<Picture>)>),
    Tiles(Box<(TilingPattern<'a>, OnceCell<Scene<'a>>)>),
    Picture(Box<Picture>),
    /// A picture that was not decoded, and whether its colour has been asked for since.
    Undecoded(Cell<bool>),
}

impl<'a> From<Paint<'a>> for Ink<'a> {
    fn from(paint: Paint<'a>) -> Self {
        match paint {
            Paint::Color(colour) => Self::Solid(colour.to_rgba().components()),
            Paint::Pattern(pattern) => match *pattern {
                Pattern::Shading(shading) => Self::Shading(Box::new((shading, OnceCell::new()))),
                Pattern::Tiling(tiles) => Self::Tiles(Box::new((*tiles, OnceCell::new()))),
            },
        }
    }
}

impl Ink<'_> {
    /// `bounds` holds every point that will be asked for.
    pub fn at(&self, point: Point, bounds: Rect) -> Rgba {
        match self {
            Self::Solid(colour) => *colour,
            Self::Shading(shading) => {
                shading.1.get_or_init(|| Picture::of_shading(&shading.0, bounds)).at(point).unwrap_or(CLEAR)
            }
            Self::Tiles(tiles) => {
                let (pattern, tile) = &**tiles;
                let tile = tile.get_or_init(|| {
                    let mut recorder = Recorder::new(pattern.bbox, Pictures::All);
                    pattern.interpret(&mut recorder, Affine::IDENTITY);
                    recorder.finish().scene
                });
                let offset = pattern.matrix.inverse() * point - pattern.bbox.origin();
                let within =
                    (offset.x.rem_euclid(pattern.x_step.into()), offset.y.rem_euclid(pattern.y_step.into()));
                let [red, green, blue, alpha] = tile.alone(pattern.bbox.origin() + within);
                [red, green, blue, alpha * pattern.opacity]
            }
            Self::Picture(picture) => picture.at(point).unwrap_or(CLEAR),
            Self::Undecoded(wanted) => {
                wanted.set(true);
                CLEAR
            }
        }
    }
}

/// A picture, reduced so that a page of them fits in memory.
pub struct Picture {
    /// From the page to the unit square.
    to_unit: Affine,
    size: (usize, usize),
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// `tint` colours a picture that has only `alpha`.
    pub fn new(from_unit: Affine, colour: Option<&ImageData>, alpha: Option<&LumaData>, tint: Rgba) -> Self {
        let [a, b, c, d, ..] = from_unit.as_coeffs();
        let side = |length: f64| ((2.0 * length) as usize).clamp(16, 1800);
        let size = (side(a.hypot(b)), side(c.hypot(d)));
        let index = |x: usize, y: usize, width: u32, height: u32| {
            y * height as usize / size.1 * width as usize + x * width as usize / size.0
        };
        let luma = |data: &LumaData, x, y| data.data.get(index(x, y, data.width, data.height)).copied();
        let [red, green, blue, opacity] = tint;
        let pixel = |x, y| {
            let colour = match colour {
                Some(ImageData::Rgb(rgb)) => {
                    rgb.data.as_chunks().0.get(index(x, y, rgb.width, rgb.height)).copied()
                }
                Some(ImageData::Luma(grey)) => luma(grey, x, y).map(|value| [value; 3]),
                None => None,
            };
            let [red, green, blue] = colour.unwrap_or([red, green, blue].map(|value| (value * 255.0) as u8));
            let alpha = alpha.and_then(|alpha| luma(alpha, x, y)).unwrap_or(255);
            [red, green, blue, (f32::from(alpha) * opacity) as u8]
        };
        let pixels = (0..size.1).flat_map(|y| (0..size.0).map(move |x| (x, y))).map(|(x, y)| pixel(x, y));
        Self { to_unit: from_unit.inverse(), size, pixels: pixels.collect() }
    }

    fn of_shading(shading: &ShadingPattern, bounds: Rect) -> Self {
        let texture =
            shading.encode().render_texture(bounds, (128.0 / bounds.size().max_side()).min(1.0) as f32);
        let from_unit =
            texture.transform * Affine::scale_non_uniform(texture.width.into(), texture.height.into());
        let size = (texture.width as usize, texture.height as usize);
        Self { to_unit: from_unit.inverse(), size, pixels: texture.data.as_chunks().0.to_vec() }
    }

    fn at(&self, point: Point) -> Option<Rgba> {
        let (unit, (width, height)) = (self.to_unit * point, self.size);
        Rect::new(0.0, 0.0, 1.0, 1.0).contains(unit).then_some(())?;
        let index = (unit.y * height as f64) as usize * width + (unit.x * width as f64) as usize;
        Some(self.pixels.get(index)?.map(|value| f32::from(value) / 255.0))
    }
}

/// A soft mask, drawn when it is first needed.
pub struct Mask<'a> {
    pub source: SoftMask<'a>,
    pub page: Rect,
    pub drawn: OnceCell<(Drawing<'a>, Grid)>,
}

impl<'a> Mask<'a> {
    /// What it draws, and a grid of its glyphs.
    fn drawing(&self) -> &(Drawing<'a>, Grid) {
        self.drawn.get_or_init(|| {
            let mut recorder = Recorder::new(self.page, Pictures::All);
            self.source.interpret(&mut recorder);
            let places = recorder.glyphs.iter().map(|glyph| Rect::from_center_size(glyph.origin, (2.0, 2.0)));
            let grid = Grid::new(self.page, places);
            (recorder.finish(), grid)
        })
    }

    /// Whether the mask has this glyph cut out of it.
    pub fn has(&self, glyph: &Glyph) -> bool {
        let (drawing, grid) = self.drawing();
        let mut near = grid.near(glyph.origin).iter().filter_map(|&index| drawing.glyphs.get(index));
        near.any(|own| own.char == glyph.char && own.origin.distance(glyph.origin) < 1.0)
    }

    fn at(&self, point: Point) -> f32 {
        let colour @ [.., alpha] = self.drawing().0.scene.alone(point);
        let value = match self.source.mask_type() {
            MaskType::Alpha => alpha,
            MaskType::Luminosity => {
                let [red, green, blue, _] = self.source.background_color().to_rgba().components();
                contrast(blend([red, green, blue], colour, BlendMode::Normal), [0.0; 3])
            }
        };
        let mut level = [(value * 255.0).round() as u8];
        if let Some(function) = self.source.transfer_function() {
            function.apply_to(&mut level);
        }
        f32::from(u8::from_be_bytes(level)) / 255.0
    }
}

/// How paint is laid on what is beneath it.
#[derive(Clone)]
pub struct Glaze<'a> {
    pub opacity: f32,
    pub blend: BlendMode,
    pub mask: Option<Rc<Mask<'a>>>,
}

/// Something painted: a shape, a picture or a run of glyphs.
pub struct Mark<'a> {
    pub region: Rc<Region>,
    pub ink: Ink<'a>,
    pub glaze: Glaze<'a>,
}

impl Mark<'_> {
    pub fn at(&self, point: Point) -> Option<(Rgba, BlendMode)> {
        self.region.contains(point).then(|| {
            let [red, green, blue, alpha] = self.ink.at(point, self.region.bounds);
            let masked = self.glaze.mask.as_ref().map_or(1.0, |mask| mask.at(point));
            ([red, green, blue, alpha * self.glaze.opacity * masked], self.glaze.blend)
        })
    }
}

pub struct Scene<'a> {
    pub marks: Vec<Mark<'a>>,
    grid: Grid,
}

/// What lies under and over a place in the order of painting, at one point.
pub struct Stack {
    pub under: Rgb,
    /// From the top down.
    over: Vec<(Rgba, BlendMode)>,
}

impl Stack {
    /// What the reader sees, if `colour` is what lies under the later marks.
    pub fn shown(&self, colour: Rgb) -> Rgb {
        self.over.iter().rfold(colour, |colour, &(paint, mode)| blend(colour, paint, mode))
    }
}

impl<'a> Scene<'a> {
    pub fn new(area: Rect, marks: Vec<Mark<'a>>) -> Self {
        Self { grid: Grid::new(area, marks.iter().map(|mark| mark.region.bounds)), marks }
    }

    /// The point as it is after the first `painted` marks, and what comes later.
    #[inline]
    pub fn stack(&self, point: Point, painted: usize) -> Stack {
        let near = if self.marks.is_empty() { &[] } else { self.grid.near(point) };
        if near.is_empty() {
            return Stack { under: PAPER, over: Vec::new() };
        }
        let (under, over) = near.split_at(near.partition_point(|&index| index < painted));
        let under = Stack { under: PAPER, over: self.layers(under, point) }.shown(PAPER);
        Stack { under, over: self.layers(over, point) }
    }

    /// The marks whose shapes hold the point.
    pub fn marks_at(&self, point: Point) -> impl Iterator<Item = &Mark<'a>> {
        let near = self.grid.near(point).iter().filter_map(|&index| self.marks.get(index));
        near.filter(move |mark| mark.region.contains(point))
    }

    /// The point's colour without paper beneath it.
    fn alone(&self, point: Point) -> Rgba {
        let stack = Stack { under: PAPER, over: self.layers(self.grid.near(point), point) };
        let alpha = 1.0 - stack.over.iter().map(|([.., alpha], _)| 1.0 - alpha).product::<f32>();
        let [red, green, blue] = stack.shown([0.0; 3]).map(|value| value / alpha.max(f32::EPSILON));
        [red, green, blue, alpha]
    }

    /// The paint at a point, from the top down to the first that is opaque.
    fn layers(&self, indices: &[usize], point: Point) -> Vec<(Rgba, BlendMode)> {
        let mut layers = Vec::new();
        for layer in indices.iter().rev().filter_map(|&index| self.marks.get(index)?.at(point)) {
            layers.push(layer);
            if matches!(layer, ([.., 1.0], BlendMode::Normal)) {
                break;
            }
        }
        layers
    }
}

pub fn blend([r0, g0, b0]: Rgb, [r1, g1, b1, alpha]: Rgba, mode: BlendMode) -> Rgb {
    [(r0, r1), (g0, g1), (b0, b1)].map(|(under, over)| {
        let mixed = match mode {
            BlendMode::Normal | BlendMode::Luminosity => over,
            BlendMode::Multiply => under * over,
            BlendMode::Darken => under.min(over),
            BlendMode::Lighten => under.max(over),
            BlendMode::Screen => under + over - under * over,
            BlendMode::Difference | BlendMode::Exclusion => (under - over).abs(),
            // The rest keep something of both colours.
            _ => under.midpoint(over),
        };
        under + (mixed - under) * alpha
    })
}

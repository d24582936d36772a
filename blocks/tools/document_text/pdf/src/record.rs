//! Notes what the interpreter paints: the glyphs, and everything that may lie under or over them.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use hayro::hayro_interpret::font::{self, GlyphId, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, SoftMask,
};
use hayro::hayro_syntax::object::Dict;
use hayro::kurbo::{self, Affine, BezPath, PathEl, Point, Rect, Shape, Vec2};

use crate::fields::text_of;
use crate::glyph::{Glyph, SOFT_HYPHEN, UNKNOWN, is_right_to_left};
use crate::scene::{Glaze, Ink, Mark, Mask, Picture, Region, Scene};

/// The pictures to decode. That is slow, and few have text on them.
pub enum Pictures {
    All,
    /// By their rising indices among the marks.
    Only(Vec<usize>),
}

/// Glyphs drawn in one go.
pub struct Run<'a> {
    pub mark: Mark<'a>,
    /// How many of the scene's marks were painted before it.
    pub painted: usize,
    pub invisible: bool,
    /// Its glyphs' width over their usual width.
    pub stretch: f64,
}

pub struct Drawing<'a> {
    pub scene: Scene<'a>,
    pub runs: Vec<Run<'a>>,
    pub glyphs: Vec<Glyph>,
    /// The area of all pictures, in square points.
    pub pictured: f64,
    /// Letters that were turned into outlines show as many curves.
    pub curves: usize,
    /// Replacement texts that say far more than the glyphs that they stand for.
    pub smuggled: Vec<String>,
}

impl Drawing<'_> {
    /// Whether pictures or outlines could hold a page's worth of text.
    pub fn may_be_scan(&self, page: Rect) -> bool {
        self.pictured > 0.3 * page.area() || self.curves > 2000
    }
}

pub struct Recorder<'a> {
    page: Rc<Region>,
    pictures: Pictures,
    clips: Vec<Rc<Region>>,
    groups: Vec<Glaze<'a>>,
    last_mask: Option<(u128, Rc<Mask<'a>>)>,
    /// For each open span of marked content, its first glyph and its replacement text.
    spans: Vec<Option<(usize, String)>>,
    marks: Vec<Mark<'a>>,
    runs: Vec<Run<'a>>,
    pub glyphs: Vec<Glyph>,
    pictured: f64,
    curves: usize,
    smuggled: Vec<String>,
    /// By the low bits of their codes.
    known: Box<[Option<Known>; 128]>,
}

/// What the font said of a glyph. Asking is slow, and only a run is sure to keep to one font.
#[derive(Clone, Copy)]
struct Known {
    /// The run, the code and the glyph's id.
    key: (usize, u32, GlyphId),
    advance: f64,
    /// If it is one printable character of ASCII.
    char: Option<char>,
}

impl<'a> Recorder<'a> {
    pub fn new(page: Rect, pictures: Pictures) -> Self {
        Self {
            page: Rc::new(Region { bounds: page, path: None, within: None }),
            pictures,
            clips: Vec::new(),
            groups: Vec::new(),
            last_mask: None,
            spans: Vec::new(),
            marks: Vec::new(),
            runs: Vec::new(),
            glyphs: Vec::new(),
            pictured: 0.0,
            curves: 0,
            smuggled: Vec::new(),
            known: Box::new([None; 128]),
        }
    }

    pub fn finish(self) -> Drawing<'a> {
        let Self { page, marks, runs, glyphs, pictured, curves, smuggled, .. } = self;
        Drawing { scene: Scene::new(page.bounds, marks), runs, glyphs, pictured, curves, smuggled }
    }

    /// Starts a run for text that a viewer draws by itself, on top of everything.
    pub fn plain_run(&mut self, ink: Ink<'a>) -> usize {
        let mark = Mark { region: self.page.clone(), ink, glaze: self.glaze(None, BlendMode::Normal) };
        self.runs.push(Run { mark, painted: self.marks.len(), invisible: false, stretch: 1.0 });
        self.runs.len() - 1
    }

    fn clip(&self) -> &Rc<Region> {
        self.clips.last().unwrap_or(&self.page)
    }

    fn region(&self, bounds: Rect, path: Option<(BezPath, FillRule)>) -> Rc<Region> {
        let clip = self.clip();
        let within = if clip.path.is_some() { Some(clip.clone()) } else { clip.within.clone() };
        Rc::new(Region { bounds: bounds.intersect(clip.bounds), path, within })
    }

    fn glaze(&mut self, mask: Option<SoftMask<'a>>, blend: BlendMode) -> Glaze<'a> {
        let plain = Glaze { opacity: 1.0, blend, mask: None };
        let mut glaze = self.groups.last().cloned().unwrap_or(plain);
        if blend != BlendMode::Normal {
            glaze.blend = blend;
        }
        if let Some(source) = mask {
            let (key, page) = (source.cache_key(), self.page.bounds);
            self.last_mask.take_if(|(last, _)| *last != key);
            let new = || (key, Rc::new(Mask { source, page, drawn: OnceCell::new() }));
            glaze.mask = Some(self.last_mask.get_or_insert_with(new).1.clone());
        }
        glaze
    }

    fn mark(&mut self, region: Rc<Region>, props: DrawProps<'a>) -> Mark<'a> {
        Mark { region, ink: props.paint.into(), glaze: self.glaze(props.soft_mask, props.blend_mode) }
    }

    /// The glyph's advance, and its character if that needs no spelling out.
    fn measure(&mut self, glyph: &font::Glyph<'_>) -> (f64, Option<char>) {
        let font::Glyph::Outline(outline) = glyph else { return (advance(glyph), None) };
        let key = (self.runs.len(), outline.char_code(), outline.glyph_id());
        let Some(slot) = self.known.get_mut(key.1 as usize % 128) else { return (advance(glyph), None) };
        slot.take_if(|known| known.key != key);
        let known = slot.get_or_insert_with(|| {
            let char = match glyph.as_unicode() {
                Some(BfString::Char(char @ ' '..='~')) => Some(char),
                _ => None,
            };
            Known { key, advance: advance(glyph), char }
        });
        (known.advance, known.char)
    }

    /// Puts `text` in the place of the glyphs from `first` on.
    fn respell(&mut self, first: usize, text: &str) {
        if let Some(place) = Glyph::spanning(&self.glyphs.split_off(first)) {
            place.spell(text, &mut self.glyphs);
        }
    }

    /// Adds a glyph that stands for several characters. In Arabic, some programs give a whole word to
    /// its last glyph and nothing to the others, and even the words before it to a glyph of the next.
    fn add_cluster(&mut self, glyph: Glyph, text: &str) {
        let word = text.split_inclusive(' ').next_back().unwrap_or_default();
        let most = if word.chars().any(is_right_to_left) { word.chars().count() } else { 0 };
        let is_part = |other: &&Glyph| other.char == UNKNOWN && other.run == glyph.run;
        let first = self.glyphs.len() - self.glyphs.iter().rev().take(most).take_while(is_part).count();
        self.glyphs.push(glyph);
        self.respell(first, word);
    }

    /// Uses a span's replacement text where the glyphs need it. No reader sees that text, so it may
    /// neither overrule plain letters nor say much more than the glyphs could.
    fn replace(&mut self, first: usize, text: &str) {
        let Some(drawn @ [head, ..]) = self.glyphs.get(first..) else { return };
        let (head, count, length) = (*head, drawn.len(), text.chars().count());
        let on_one_line = |glyph: &Glyph| (glyph.origin - head.origin).cross(head.along).abs() < head.size;
        let hyphen = head.char == '-' && text.chars().eq([SOFT_HYPHEN]);
        if length > 2 * count + 40 {
            self.smuggled.push(text.to_owned());
        } else if count == 1 && length > 4 {
            // An icon and its name.
            self.glyphs.truncate(first);
        } else if (hyphen || drawn.iter().any(|glyph| !glyph.char.is_ascii()))
            && length <= 3 * count + 1
            && drawn.iter().all(on_one_line)
        {
            self.respell(first, text);
        }
    }
}

fn advance(glyph: &font::Glyph<'_>) -> f64 {
    let width = match glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    width.map_or(500.0, f64::from)
}

/// The height of a line of the run's font in glyph units. Type 3 fonts choose their own units.
fn em(run: &GlyphRun<'_, '_>) -> f64 {
    let glyphs = run.glyphs();
    if !glyphs.first().is_some_and(|glyph| matches!(**glyph, font::Glyph::Type3(_))) {
        return 1000.0;
    }
    let mean = glyphs.iter().map(|glyph| advance(glyph)).sum::<f64>() / glyphs.len() as f64;
    if mean <= 0.0 || (120.0..2000.0).contains(&mean) { 1000.0 } else { 2.0 * mean }
}

impl<'a> Device<'a> for Recorder<'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let (em, mut stretch) = (em(run), 0.0_f64);
        for drawn in run.glyphs() {
            let [a, b, c, d, x, y] = (props.transform * drawn.transform()).as_coeffs();
            let (right, up, origin) = (Vec2::new(a, b), Vec2::new(c, d), Point::new(x, y));
            let scale = right.hypot2().sqrt();
            let along = if scale > 0.0 { right / scale } else { Vec2::new(1.0, 0.0) };
            let (advance, plain) = self.measure(drawn);
            let (size, width) = (along.cross(up).abs() * em, advance * scale);
            if !(origin.is_finite() && (size + width).is_finite()) {
                continue;
            }
            stretch = stretch.max(scale * em / size);
            let mut glyph =
                Glyph { char: UNKNOWN, origin, along, width, size, run: self.runs.len(), filled: false };
            if run.writing_mode() == WritingMode::Vertical {
                glyph =
                    Glyph { origin: glyph.point(0.0, 0.88), along: along.turn_90(), width: size, ..glyph };
            }
            if let Some(char) = plain {
                self.glyphs.push(Glyph { char, ..glyph });
                continue;
            }
            match drawn.as_unicode() {
                Some(BfString::Char(char)) => glyph.spell(char.encode_utf8(&mut [0; 4]), &mut self.glyphs),
                Some(BfString::String(text)) => self.add_cluster(glyph, &text),
                None => self.glyphs.push(glyph),
            }
        }
        let mark = self.mark(self.clip().clone(), props);
        let invisible = matches!(mode, DrawMode::Invisible);
        self.runs.push(Run { mark, painted: self.marks.len(), invisible, stretch });
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.curves += path.elements().iter().filter(|part| matches!(part, PathEl::CurveTo(..))).count();
        let (path, rule) = match mode {
            DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) => (closed(path), *rule),
            // A thin line can neither hide a letter nor be its background.
            DrawMode::Stroke(line)
                if f64::from(line.line_width) * props.transform.determinant().abs().sqrt() > 3.0 =>
            {
                let style = kurbo::Stroke::new(line.line_width.into()).with_caps(line.line_cap);
                let tolerance = f64::from(line.line_width) / 10.0;
                (kurbo::stroke(path, &style, &kurbo::StrokeOpts::default(), tolerance), FillRule::NonZero)
            }
            _ => return,
        };
        let path = props.transform * path;
        let mark = self.mark(self.region(path.control_box(), Some((path, rule))), props);
        self.marks.push(mark);
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if matches!((mode, props.transform.as_coeffs()), (DrawMode::Fill(_), [_, 0.0, 0.0, ..])) {
            let mark = self.mark(self.region(props.transform.transform_rect_bbox(*rect), None), props);
            self.marks.push(mark);
        } else {
            self.draw_path(&rect.to_path(0.1), props, mode);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let from_unit =
            props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        let region = self.region(from_unit.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)), None);
        self.pictured += region.bounds.area();
        let wanted = match &self.pictures {
            Pictures::All => true,
            Pictures::Only(indices) => indices.binary_search(&self.marks.len()).is_ok(),
        };
        let mut picture = None;
        match image {
            _ if !wanted => {}
            Image::Raster(raster) => raster.with_rgba(
                |colour, alpha| {
                    picture = Some(Picture::new(from_unit, Some(&colour), alpha.as_ref(), [1.0; 4]))
                },
                None,
            ),
            Image::Stencil(stencil) => stencil.with_stencil(
                |alpha, paint| {
                    let tint = Ink::from(paint.clone()).at(region.bounds.center(), region.bounds);
                    picture = Some(Picture::new(from_unit, None, Some(&alpha), tint));
                },
                None,
            ),
        }
        let ink = picture.map_or(Ink::Undecoded(Cell::new(false)), |picture| Ink::Picture(Box::new(picture)));
        let glaze = self.glaze(props.soft_mask, props.blend_mode);
        self.marks.push(Mark { region, ink, glaze });
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.clips.push(self.region(clip.path.control_box(), Some((closed(&clip.path), clip.fill))));
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.clips.push(self.region(rect.abs(), None));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        let mut glaze = self.glaze(mask, blend);
        glaze.opacity *= opacity;
        self.groups.push(glaze);
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| text_of(properties.get(b"ActualText")?));
        self.spans.push(text.map(|text| (self.glyphs.len(), text)));
    }

    fn end_marked_content(&mut self) {
        if let Some((first, text)) = self.spans.pop().flatten() {
            self.replace(first, &text);
        }
    }
}

/// Filling closes every subpath, but counting windings does not.
fn closed(path: &BezPath) -> BezPath {
    let subpaths = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
    subpaths.flat_map(|parts| parts.iter().copied().chain([PathEl::ClosePath])).collect()
}

//! Reads one page: from its glyphs where they will do, and else by OCR.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use hayro::hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, InterpreterWarning, RenderContent, TransformExt,
    interpret_page,
};
use hayro::hayro_syntax::object::{Array, Dict, Stream};
use hayro::hayro_syntax::{Pdf, page::Page, xref::XRef};
use hayro::kurbo::Rect;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use crate::glyph::{Glyph, UNKNOWN};
use crate::layout::{self, Block};
use crate::record::{Drawing, Pictures, Recorder};
use crate::scene::Ink;
use crate::sight::{self, Sight, Unseen};
use crate::{Ocr, PdfError, fields};

/// No more glyphs than a scanner's stamp or a page number has.
const STAMP: usize = 150;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Scan,
    NoCharacterMap,
    NothingInPicture,
    TextLayer,
    UnknownCharacters,
    BrokenFont,
    Overflow,
    Picture,
}

pub struct PageText {
    /// Their areas are fractions of the page.
    pub blocks: Vec<Block>,
    pub unseen: Vec<(Unseen, String)>,
    pub notes: Vec<Note>,
}

/// The interpreter skips the layers that a file's catalogue switches off. Given this file's
/// catalogue instead, it draws them all. None if `pdf` has no layers.
pub fn without_layers(pdf: &Pdf) -> Option<Pdf> {
    const EMPTY: &[u8] = b"%PDF-1.7\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
        2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n3 0 obj <</Type/Page/Parent 2 0 R>> endobj\n\
        trailer <</Root 1 0 R>>";
    pdf.xref().has_optional_content_groups().then(|| Pdf::new(EMPTY.to_vec()).ok())?
}

pub struct Reader<'a> {
    without_layers: Option<&'a XRef>,
    ocr: &'a dyn Ocr,
    cache: InterpreterCache<'a>,
    settings: InterpreterSettings,
    broken_font: Arc<AtomicBool>,
    redraw_fields: bool,
}

impl<'a> Reader<'a> {
    pub fn new(pdf: &'a Pdf, without_layers: Option<&'a Pdf>, ocr: &'a dyn Ocr) -> Result<Self, PdfError> {
        let catalogue = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()).unwrap_or_default();
        if catalogue.get(b"NeedsRendering") == Some(true) {
            return Err(PdfError::XfaForm);
        }
        // The library passes over pages that it cannot find, as in a file that was cut short.
        let promised = catalogue.get::<Dict<'_>>(b"Pages").and_then(|tree| tree.get::<usize>(b"Count"));
        if promised.is_some_and(|promised| promised > pdf.pages().len()) {
            return Err(PdfError::Damaged);
        }
        let form = catalogue.get::<Dict<'_>>(b"AcroForm").unwrap_or_default();
        let broken_font = Arc::new(AtomicBool::new(false));
        let flag = broken_font.clone();
        let warning_sink = Arc::new(move |warning| {
            flag.fetch_or(matches!(warning, InterpreterWarning::UnsupportedFont), Ordering::Relaxed);
        });
        Ok(Self {
            without_layers: without_layers.map(Pdf::xref),
            ocr,
            cache: InterpreterCache::new(),
            settings: InterpreterSettings { warning_sink, ..InterpreterSettings::default() },
            broken_font,
            redraw_fields: form.get(b"NeedAppearances") == Some(true),
        })
    }

    pub fn read(&self, page: &'a Page<'a>, number: u32) -> Result<PageText, PdfError> {
        if is_damaged(page) {
            return Err(PdfError::DamagedPage { page: number });
        }
        let area = area(page);
        let (drawing, mut sight) = self.look(page);
        let unseen = sight.unseen.iter().map(|(why, glyphs)| (*why, layout::as_written(glyphs)));
        let smuggled = drawing.smuggled.iter().map(|text| (Unseen::Replacement, text.clone()));
        let mut text =
            PageText { blocks: Vec::new(), unseen: unseen.chain(smuggled).collect(), notes: Vec::new() };

        let drawn = sight.seen.len();
        let unknown = drop_icons(&mut sight.seen);
        let letters = sight.seen.iter().filter(|glyph| glyph.char != ' ').count();
        let broken_font = self.broken_font.swap(false, Ordering::Relaxed);
        if unknown * 20 > letters || letters == 0 && (drawn > 20 + sight.seen.len() || broken_font) {
            let failed = |why| PdfError::NoCharacterMap { page: number, why };
            text.blocks = self.by_ocr(page).map_err(failed)?;
            if text.blocks.is_empty() {
                return Err(failed("it found no text.".to_owned()));
            }
            text.notes.push(Note::NoCharacterMap);
            return Ok(text);
        }

        text.blocks = layout::blocks(&sight.seen, area);
        let pictured = drawing.pictured / area.area();
        let is_scan = match letters {
            0 => pictured > 0.0 || drawing.curves > 50,
            1..=STAMP => !sight.text_layer && drawing.may_be_scan(area),
            _ => false,
        };
        // Text of its own away from the edges makes the page more likely a cover than a stamped scan.
        let has_body = text.blocks.iter().any(|block| (0.06..0.94).contains(&block.area.center().y));
        let read = match is_scan.then(|| self.by_ocr(page)) {
            Some(Err(why)) if !has_body => return Err(PdfError::Scan { page: number, why }),
            read => read.and_then(Result::ok),
        };
        let unread_picture = read.is_none() && (is_scan || pictured > 0.05 && !sight.text_layer);
        if let Some(mut read) = read {
            // The page's own text is exact, so OCR adds only what lies elsewhere.
            let is_known = |block: &Block| {
                let shared = text.blocks.iter().map(|own| own.area.intersect(block.area).area());
                shared.sum::<f64>() > 0.6 * block.area.area()
            };
            read.retain(|block| !is_known(block));
            text.notes.push(if read.is_empty() { Note::NothingInPicture } else { Note::Scan });
            let top = read.first().map_or(0.0, |block| block.area.y0);
            let above = text.blocks.iter().take_while(|block| block.area.y0 < top).count();
            text.blocks.splice(above..above, read);
        }
        let notes = [
            (sight.text_layer, Note::TextLayer),
            (unknown > 0, Note::UnknownCharacters),
            (broken_font, Note::BrokenFont),
            (sight.overflow, Note::Overflow),
            (unread_picture, Note::Picture),
        ];
        text.notes.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
        Ok(text)
    }

    fn look(&self, page: &Page<'a>) -> (Drawing<'a>, Sight) {
        let mut drawing = self.draw(page, page.xref(), Vec::new());
        let mut sight = sight::look(&drawing, area(page));
        let marks = drawing.scene.marks.iter().enumerate();
        let wanted = marks.filter(|(_, mark)| matches!(&mark.ink, Ink::Undecoded(wanted) if wanted.get()));
        let wanted: Vec<usize> = wanted.map(|(index, _)| index).collect();
        if !wanted.is_empty() {
            drawing = self.draw(page, page.xref(), wanted);
            sight = sight::look(&drawing, area(page));
        }
        if let Some(catalogue) = self.without_layers {
            let place = |glyph: &Glyph| (glyph.char, glyph.origin.x.to_bits(), glyph.origin.y.to_bits());
            let shown: HashSet<_> = drawing.glyphs.iter().map(place).collect();
            let mut off = self.draw(page, catalogue, Vec::new()).glyphs;
            off.retain(|glyph| !shown.contains(&place(glyph)));
            sight.unseen.push((Unseen::Layer, off));
        }
        (drawing, sight)
    }

    fn draw(&self, page: &Page<'a>, catalogue: &'a XRef, pictures: Vec<usize>) -> Drawing<'a> {
        let to_page = page.initial_transform(true).to_kurbo();
        let mut recorder = Recorder::new(area(page), Pictures::Only(pictures));
        let mut first = 0;
        for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
            first = recorder.glyphs.len();
            let settings = InterpreterSettings { render_content, ..self.settings.clone() };
            let mut context = Context::new(to_page, area(page), &self.cache, catalogue, settings);
            interpret_page(page, &mut context, &mut recorder);
        }
        fields::add(page, to_page, self.redraw_fields, &mut recorder, first);
        recorder.finish()
    }

    /// Renders the page, so that strips, masks and rotation reach OCR as the reader sees them.
    fn by_ocr(&self, page: &'a Page<'a>) -> Result<Vec<Block>, String> {
        let area = area(page);
        // As many pixels as A4 has at 300 dpi, whatever size the scanner gave the page.
        let scale = (8.7e6 / area.area()).sqrt().min(16_000.0 / area.size().max_side()) as f32;
        let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
        let pixmap =
            hayro::render(page, &RenderCache::new(), &self.settings, &RenderSettings::default(), &size);
        let mut image = format!("P5\n{} {}\n255\n", pixmap.width(), pixmap.height()).into_bytes();
        image.extend(pixmap.data().iter().map(|pixel| {
            ((77 * u32::from(pixel.r) + 150 * u32::from(pixel.g) + 29 * u32::from(pixel.b)) >> 8) as u8
        }));
        drop(pixmap);
        let paragraphs = self.ocr.read(&image)?.into_iter().filter(|read| !read.text.trim().is_empty());
        let blocks = paragraphs.map(|read| {
            let [left, top, right, bottom] = read.area.map(f64::from);
            Block { text: read.text, area: Rect::new(left, top, right, bottom), margin: None }
        });
        Ok(blocks.collect())
    }
}

fn area(page: &Page<'_>) -> Rect {
    let (width, height) = page.render_dimensions();
    Rect::new(0.0, 0.0, width.into(), height.into())
}

/// The library takes content that is missing or cannot be unpacked for a blank page.
fn is_damaged(page: &Page<'_>) -> bool {
    match page.raw().get::<Array<'_>>(b"Contents") {
        Some(parts) => {
            let whole = parts.filter_iter::<Stream<'_>>().filter(|part| part.decoded_data().is_ok());
            whole.count() < parts.raw_iter().count()
        }
        None => page.raw().get_ref(b"Contents").is_some() && page.page_stream().is_none(),
    }
}

/// An unknown glyph that stands apart from any word is an icon. Returns how many others there are.
fn drop_icons(glyphs: &mut Vec<Glyph>) -> usize {
    if glyphs.iter().all(|glyph| glyph.char != UNKNOWN) {
        return 0;
    }
    let same_word = |one: &Glyph, next: &Glyph| {
        let touches = one.char != ' ' && next.char != ' ' && one.is_followed_by(next, 0.12);
        touches && (one.run == next.run || (one.char == UNKNOWN) == (next.char == UNKNOWN))
    };
    // A row of stars or dots is made of square glyphs. Letters are narrower.
    let is_icon = |word: &[Glyph]| {
        word.iter().all(|glyph| glyph.char == UNKNOWN)
            && (word.len() == 1 || word.len() <= 6 && word.iter().all(|glyph| glyph.width > 0.8 * glyph.size))
    };
    *glyphs = glyphs.chunk_by(same_word).filter(|word| !is_icon(word)).flatten().copied().collect();
    glyphs.iter().filter(|glyph| glyph.char == UNKNOWN).count()
}

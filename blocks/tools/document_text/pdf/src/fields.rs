//! The values of form fields and typed notes, where the file leaves drawing them to the viewer.

use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::content::{TypedIter, ops::TypedInstruction};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect, Vec2};

use crate::glyph::{Glyph, UNKNOWN};
use crate::grid::Grid;
use crate::record::Recorder;
use crate::scene::Ink;

const HIDDEN_OR_NO_VIEW: u32 = 1 << 1 | 1 << 5;
const PASSWORD_OR_PUSH_BUTTON: u32 = 1 << 13 | 1 << 16;

struct Field {
    area: Rect,
    text: String,
    size: Option<f64>,
    colour: [f32; 4],
    /// The value is shown in place of whatever the file draws there.
    overrules: bool,
    drawn: bool,
}

/// The recorder's glyphs from `first` on are those that the annotations drew. With `redraw`, the
/// form says that they are out of date.
pub fn add(page: &Page<'_>, to_page: Affine, redraw: bool, recorder: &mut Recorder<'_>, first: usize) {
    let Some(annotations) = page.raw().get::<Array<'_>>(b"Annots") else { return };
    let mut fields: Vec<Field> =
        annotations.filter_iter::<Dict<'_>>().filter_map(|note| field(&note, to_page, redraw)).collect();
    let Some(area) = fields.iter().map(|field| field.area).reduce(|all, area| all.union(area)) else {
        return;
    };
    let grid = Grid::new(area, fields.iter().map(|field| field.area));
    for glyph in recorder.glyphs.split_off(first) {
        let holds =
            |index: &&usize| fields.get(**index).is_some_and(|field| field.area.contains(glyph.centre()));
        match grid.near(glyph.centre()).iter().find(holds).and_then(|&index| fields.get_mut(index)) {
            Some(field) if field.overrules => continue,
            Some(field) => field.drawn |= glyph.char != ' ',
            None => {}
        }
        recorder.glyphs.push(Glyph { filled: true, ..glyph });
    }
    fields.iter().filter(|field| !field.drawn).for_each(|field| write(field, recorder));
}

fn field(note: &Dict<'_>, to_page: Affine, redraw: bool) -> Option<Field> {
    let inherited = |key: &[u8]| {
        let family = std::iter::successors(Some(note.clone()), |field| field.get::<Dict<'_>>(b"Parent"));
        family.take(32).find_map(|field| field.get::<Object<'_>>(key))
    };
    let flags = |key: &[u8]| Some(inherited(key)?.into_number()?.as_i64() as u32);
    let (text, overrules) = match note.get::<Name<'_>>(b"Subtype")?.as_str() {
        "FreeText" if !note.contains_key(b"AP") => (text_of(note.get(b"Contents")?)?, false),
        "Widget" if flags(b"Ff").unwrap_or(0) & PASSWORD_OR_PUSH_BUTTON != 0 => return None,
        "Widget" if inherited(b"FT")?.into_name()?.as_str() == "Btn" => {
            let state = note.get::<Name<'_>>(b"AS").or_else(|| inherited(b"V")?.into_name());
            (if state.is_some_and(|state| state.as_str() != "Off") { "☒" } else { "☐" }.to_owned(), true)
        }
        "Widget" => (text_of(inherited(b"V")?)?, redraw),
        _ => return None,
    };
    if note.get::<u32>(b"F").unwrap_or(0) & HIDDEN_OR_NO_VIEW != 0 {
        return None;
    }
    let area = to_page.transform_rect_bbox(note.get::<object::Rect>(b"Rect")?.to_kurbo());
    let mut field = Field { area, text, size: None, colour: [0.0, 0.0, 0.0, 1.0], overrules, drawn: false };
    let style = inherited(b"DA").and_then(Object::into_string);
    let mut style = TypedIter::new(style.as_ref().map_or(&[], |style| style.as_bytes()));
    while let Some(instruction) = style.next() {
        match instruction {
            TypedInstruction::TextFont(font) => field.size = Some(font.1.as_f64()).filter(|size| *size > 0.0),
            TypedInstruction::NonStrokeColorDeviceGray(grey) => field.colour[..3].fill(grey.0.as_f32()),
            TypedInstruction::NonStrokeColorDeviceRgb(rgb) => {
                field.colour = [rgb.0.as_f32(), rgb.1.as_f32(), rgb.2.as_f32(), 1.0];
            }
            _ => {}
        }
    }
    Some(field)
}

/// Sets the value in its box, as small as it must be to fit.
fn write(field: &Field, recorder: &mut Recorder<'_>) {
    let (area, run) = (field.area, recorder.plain_run(Ink::Solid(field.colour)));
    let lines: Vec<&str> = field.text.split(['\r', '\n']).filter(|line| !line.is_empty()).collect();
    let pitch = (area.height() / lines.len() as f64).min(1.3 * field.size.unwrap_or(11.0));
    let roomy = (area.area() * 3.0 / field.text.chars().count() as f64).sqrt();
    let size = field.size.unwrap_or(11.0).min(pitch).min(roomy);
    let top = if area.height() < 2.0 * pitch { area.center().y - pitch / 2.0 } else { area.y0 };
    for (index, line) in lines.iter().enumerate() {
        let origin = Point::new(area.x0, top + pitch * (index as f64 + 0.5) + 0.3 * size);
        let width = (0.5 * size * line.chars().count() as f64).min(area.width());
        Glyph { char: UNKNOWN, origin, along: Vec2::new(1.0, 0.0), width, size, run, filled: true }
            .spell(line, &mut recorder.glyphs);
    }
}

/// Decodes a text string, or a list of them.
pub fn text_of(object: Object<'_>) -> Option<String> {
    /// PDFDocEncoding from 0x80 on. Elsewhere it agrees with Latin-1.
    const UPPER: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";
    let string = match object {
        Object::Array(list) => {
            let texts =
                list.filter_iter::<object::String<'_>>().filter_map(|text| text_of(Object::String(text)));
            return Some(texts.collect::<Vec<_>>().join(", "));
        }
        other => other.into_string()?,
    };
    Some(match string.as_bytes() {
        [0xfe, 0xff, units @ ..] => {
            let units = units.as_chunks().0.iter().map(|unit| u16::from_be_bytes(*unit));
            char::decode_utf16(units).map(|char| char.unwrap_or(UNKNOWN)).collect()
        }
        [0xef, 0xbb, 0xbf, text @ ..] => String::from_utf8_lossy(text).into_owned(),
        bytes => {
            let upper = |byte: u8| UPPER.chars().nth(byte.checked_sub(0x80)?.into());
            bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
        }
    })
}

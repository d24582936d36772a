//! Small PDFs, built in code.

use std::cell::RefCell;

use countersign_blocks::Document;
use countersign_pdf_text::{Ocr, OcrParagraph, PdfError};
use pdf_writer::types::MaskType;
use pdf_writer::writers::{Catalog, Page};
use pdf_writer::{Finish, Name, Pdf, Rect, Ref, Str};

/// Pages of 600 by 800 points. Their content can use the fonts `/F` (Helvetica) and `/Unmapped`, the
/// pictures `/Dark`, `/White` and `/Print`, the state `/Clear`, the mask `/Letters`, and the layers
/// `/On` and `/Off`.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    pdf_with(pages, |_| {}, |_| {})
}

pub fn pdf_with(
    pages: &[&str],
    catalogue: impl Fn(&mut Catalog<'_>),
    each_page: impl Fn(&mut Page<'_>),
) -> Vec<u8> {
    let [root, tree, font, unmapped, dark, white, print, clear, letters, cutout, on, off] =
        std::array::from_fn(|id| Ref::new(id as i32 + 1));
    let page_id = |index: usize| Ref::new(20 + 2 * index as i32);
    let mut pdf = Pdf::new();
    let mut top = pdf.catalog(root);
    catalogue(top.pages(tree));
    let mut layers = top.insert(Name(b"OCProperties")).dict();
    layers.insert(Name(b"OCGs")).array().items([on, off]);
    layers.insert(Name(b"D")).dict().insert(Name(b"OFF")).array().item(off);
    layers.finish();
    top.finish();
    pdf.pages(tree).kids((0..pages.len()).map(page_id)).count(pages.len() as i32);
    pdf.type1_font(font).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));
    let mut custom = pdf.type1_font(unmapped);
    custom.base_font(Name(b"Helvetica")).first_char(32).last_char(126).widths([600.0; 95]);
    custom
        .encoding_custom()
        .differences()
        .consecutive(65, [Name(b"x1"), Name(b"x2"), Name(b"x3"), Name(b"fi")]);
    custom.finish();
    // The upper half of `Print` has stripes as fine as letters, and the lower half is blank.
    let stripes: Vec<u8> =
        (0..600).map(|index| if index < 300 && index % 2 == 0 { 0 } else { 255 }).collect();
    for (id, width, pixels) in [(dark, 1, vec![30]), (white, 1, vec![255]), (print, 300, stripes)] {
        let mut image = pdf.image_xobject(id, &pixels);
        image
            .width(width)
            .height(pixels.len() as i32 / width)
            .bits_per_component(8)
            .color_space()
            .device_gray();
    }
    pdf.ext_graphics(clear).non_stroking_alpha(0.02);
    let words = line(50, 500, "Expert in Rust");
    let mut form = pdf.form_xobject(cutout, words.as_bytes());
    form.bbox(Rect::new(0.0, 0.0, 600.0, 800.0)).resources().fonts().pair(Name(b"F"), font);
    form.finish();
    pdf.ext_graphics(letters).soft_mask().subtype(MaskType::Alpha).group(cutout);
    for id in [on, off] {
        pdf.indirect(id).dict().pair(Name(b"Type"), Name(b"OCG")).pair(Name(b"Name"), Str(b"Layer"));
    }
    for (index, content) in pages.iter().enumerate() {
        let stream = Ref::new(page_id(index).get() + 1);
        pdf.stream(stream, content.as_bytes());
        let mut page = pdf.page(page_id(index));
        each_page(page.parent(tree).media_box(Rect::new(0.0, 0.0, 600.0, 800.0)).contents(stream));
        let mut resources = page.resources();
        resources.fonts().pair(Name(b"F"), font).pair(Name(b"Unmapped"), unmapped);
        resources
            .x_objects()
            .pair(Name(b"Dark"), dark)
            .pair(Name(b"White"), white)
            .pair(Name(b"Print"), print);
        resources.ext_g_states().pair(Name(b"Clear"), clear).pair(Name(b"Letters"), letters);
        resources.insert(Name(b"Properties")).dict().pair(Name(b"On"), on).pair(Name(b"Off"), off);
    }
    pdf.finish()
}

pub fn line(x: u32, y: u32, text: &str) -> String {
    format!(" BT /F 10 Tf {x} {y} Td ({text}) Tj ET ")
}

/// Keeps the pictures that it is given, and answers each the same.
pub struct ScriptedOcr {
    pub answer: Result<&'static str, &'static str>,
    pub pictures: RefCell<Vec<Vec<u8>>>,
}

impl ScriptedOcr {
    pub fn new(answer: Result<&'static str, &'static str>) -> Self {
        Self { answer, pictures: RefCell::default() }
    }
}

impl Ocr for ScriptedOcr {
    fn read(&self, image: &[u8]) -> Result<Vec<OcrParagraph>, String> {
        self.pictures.borrow_mut().push(image.to_vec());
        Ok(vec![OcrParagraph { text: self.answer?.to_owned(), area: [0.1, 0.2, 0.5, 0.3] }])
    }
}

pub fn without_ocr(bytes: &[u8]) -> Result<Document, PdfError> {
    countersign_pdf_text::read(bytes, 10, &ScriptedOcr::new(Err("tesseract is not installed.")))
}

pub fn page(content: &str) -> Document {
    without_ocr(&pdf(&[content])).unwrap()
}

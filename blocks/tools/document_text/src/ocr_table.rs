//! Turns the table of words that tesseract prints into paragraphs.

use countersign_pdf_text::OcrParagraph;

const UNCLEAR: &str = "The scan is too unclear for OCR, or in a language for which tesseract has no data. \
                       Read it yourself, or ask for a better copy.";
/// Tesseract's confidence, of 100, below which a page is refused and a paragraph is not quoted.
const CLEAR_PAGE: f32 = 60.0;
const CLEAR_PARAGRAPH: f32 = 30.0;
/// Fewer letters than this, and unclear, are a logo or the grain of a photo.
const FEW_LETTERS: f32 = 30.0;

#[derive(Default)]
struct Line {
    block: usize,
    paragraph: usize,
    text: String,
    area: [f32; 4],
    letters: f32,
    /// Summed over the letters.
    confidence: f32,
}

impl Line {
    fn join(&mut self, gap: &str, other: Self) {
        let ([left, top, right, bottom], [l, t, r, b]) = (self.area, other.area);
        self.area = [left.min(l), top.min(t), right.max(r), bottom.max(b)];
        self.text.extend([gap, &other.text]);
        (self.letters, self.confidence) = (self.letters + other.letters, self.confidence + other.confidence);
    }

    fn leads_to(&self, other: &Self) -> bool {
        let ([_, top, right, bottom], [l, t, _, b]) = (self.area, other.area);
        right <= l && (top..bottom).contains(&t.midpoint(b))
    }
}

/// The table has a row for each page (level 1), block (2), paragraph (3), line (4) and word (5).
pub fn parse(table: &str) -> Result<Vec<Vec<OcrParagraph>>, String> {
    let (mut pages, mut size) = (Vec::<Vec<Line>>::new(), (1.0, 1.0));
    for row in table.lines() {
        let fields: Vec<_> = row.split('\t').collect();
        let &[level, _, block, paragraph, _, _, left, top, width, height, confidence, word] =
            fields.as_slice()
        else {
            continue;
        };
        let [left, top, width, height, confidence] =
            [left, top, width, height, confidence].map(|number| number.parse::<f32>().unwrap_or(0.0));
        if level == "1" {
            size = (width.max(1.0), height.max(1.0));
            pages.push(Vec::new());
        }
        let Some(page) = pages.last_mut() else { continue };
        match (level, page.last_mut()) {
            ("4", _) => {
                let area = [left / size.0, top / size.1, (left + width) / size.0, (top + height) / size.1];
                let [block, paragraph] = [block, paragraph].map(|number| number.parse().unwrap_or(0));
                page.push(Line {
                    block,
                    paragraph,
                    area: area.map(|edge| edge.clamp(0.0, 1.0)),
                    ..Line::default()
                });
            }
            ("5", Some(line)) if !word.trim().is_empty() => {
                let is_han = |c| matches!(c, '\u{3000}'..='\u{9fff}');
                let joins = line.text.is_empty() || line.text.ends_with(is_han) && word.starts_with(is_han);
                line.text.extend([if joins { "" } else { " " }, word]);
                let letters = word.chars().count() as f32;
                (line.letters, line.confidence) =
                    (line.letters + letters, line.confidence + confidence * letters);
            }
            _ => {}
        }
    }
    pages.into_iter().map(|page| paragraphs(rejoin_rows(page))).collect()
}

/// Tesseract takes a table's column of figures for a block of its own, which parts each amount from
/// its item.
fn rejoin_rows(mut page: Vec<Line>) -> Vec<Line> {
    page.retain(|line| line.letters > 0.0);
    let mut done = Vec::<Line>::new();
    for block in page.chunk_by_mut(|a, b| a.block == b.block) {
        let figures = block.iter().filter(|line| line.text.contains(|c: char| c.is_ascii_digit())).count();
        let is_column = figures * 2 >= block.len()
            && block.iter().all(|line| line.text.split(' ').count() <= 3 && line.letters <= 16.0)
            && block.iter().filter(|line| done.iter().any(|left| left.leads_to(line))).count() * 2
                > block.len();
        for line in block.iter_mut().map(std::mem::take) {
            let beside = done.iter_mut().filter(|left| is_column && left.leads_to(&line));
            match beside.max_by(|a, b| a.area[2].total_cmp(&b.area[2])) {
                Some(left) => left.join(" ", line),
                None => done.push(line),
            }
        }
    }
    done
}

fn paragraphs(page: Vec<Line>) -> Result<Vec<OcrParagraph>, String> {
    let letters: f32 = page.iter().map(|line| line.letters).sum();
    if page.iter().map(|line| line.confidence).sum::<f32>() < CLEAR_PAGE * letters {
        return if letters < FEW_LETTERS { Ok(Vec::new()) } else { Err(UNCLEAR.into()) };
    }
    let mut joined = Vec::<Line>::new();
    for line in page {
        match joined.last_mut() {
            Some(last) if (last.block, last.paragraph) == (line.block, line.paragraph) => {
                last.join("\n", line)
            }
            _ => joined.push(line),
        }
    }
    let paragraph = |Line { text, area, letters, confidence, .. }| OcrParagraph {
        text: if confidence < CLEAR_PARAGRAPH * letters { "[illegible]".into() } else { text },
        area,
    };
    Ok(joined.into_iter().map(paragraph).collect())
}

use hayro::kurbo::{Affine, Point, Rect, Vec2};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::blocks;
use crate::glyph::Glyph;

const PAGE: Rect = Rect::new(0.0, 0.0, 800.0, 800.0);

/// Ten-point text without space glyphs, in which every character is five points wide.
fn set(x: f64, y: f64, text: &str) -> Vec<Glyph> {
    let glyph = |(index, char)| {
        let origin = Point::new(x + 5.0 * index as f64, y);
        Glyph { char, origin, along: Vec2::new(1.0, 0.0), width: 5.0, size: 10.0, run: 0, filled: false }
    };
    text.chars().enumerate().map(glyph).filter(|glyph| glyph.char != ' ').collect()
}

fn column(x: f64, y: f64, lines: &[impl AsRef<str>]) -> Vec<Glyph> {
    lines.iter().enumerate().flat_map(|(row, line)| set(x, y + 12.0 * row as f64, line.as_ref())).collect()
}

fn text(glyphs: &[Glyph]) -> String {
    blocks(glyphs, PAGE).into_iter().map(|block| block.text).collect::<Vec<_>>().join("\n")
}

fn lines() -> impl Strategy<Value = Vec<String>> {
    vec("[a-z]{3,8}( [a-z]{2,8}){0,3}", 3..20)
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn columns_are_read_in_turn_however_the_page_is_turned(
        columns in vec((lines(), 0.0..12.0), 2..4),
        turns in 0..4_u8,
        skew in -0.05..0.05,
    ) {
        let turn = Affine::rotate_about(f64::from(turns) * std::f64::consts::FRAC_PI_2 + skew, PAGE.center());
        let glyphs = columns.iter().enumerate().flat_map(|(index, (lines, drop))| {
            column(50.0 + 200.0 * index as f64, 200.0 + drop, lines)
        });
        let turned: Vec<_> = glyphs
            .map(|glyph| {
                let origin = turn * glyph.origin;
                Glyph { origin, along: turn * (glyph.origin + glyph.along) - origin, ..glyph }
            })
            .collect();
        let expected: Vec<_> = columns.into_iter().flat_map(|(lines, _)| lines).collect();
        prop_assert_eq!(text(&turned), expected.join("\n"));
    }

    #[test]
    fn table_rows_stay_together_in_either_order_of_writing(
        rows in vec(("[A-Z][a-z]{3,8}( [a-z]{2,8}){0,3}", "[1-9]{1,2}", "[1-9]{1,4}[.,]00"), 2..30),
        by_column: bool,
    ) {
        let mut cells = Vec::new();
        for (row, (item, count, price)) in rows.iter().enumerate() {
            let y = 200.0 + 14.0 * row as f64;
            cells.extend([(0, set(50.0, y, item)), (1, set(300.0, y, count)), (2, set(400.0, y, price))]);
        }
        cells.sort_by_key(|(column, _)| if by_column { *column } else { 0 });
        let glyphs: Vec<_> = cells.into_iter().flat_map(|(_, glyphs)| glyphs).collect();
        let expected: Vec<_> = rows.iter().map(|(item, count, price)| format!("{item}\t{count}\t{price}")).collect();
        prop_assert_eq!(text(&glyphs), expected.join("\n"));
    }

    #[test]
    fn no_character_is_lost_or_doubled_and_areas_hold_their_text(
        words in vec((20.0..700.0, 20.0..780.0, "[a-z0-9אבג漢字]{1,12}"), 0..150),
    ) {
        let glyphs: Vec<_> = words.iter().flat_map(|(x, y, word)| set(*x, *y, word)).collect();
        let mut found: Vec<_> = text(&glyphs).chars().filter(|char| !char.is_whitespace()).collect();
        let mut expected: Vec<_> = glyphs.iter().map(|glyph| glyph.char).collect();
        found.sort_unstable();
        expected.sort_unstable();
        prop_assert_eq!(found, expected);
        let blocks = blocks(&glyphs, PAGE);
        for glyph in glyphs {
            let centre = (glyph.centre().to_vec2() / 800.0).to_point();
            prop_assert!(blocks.iter().any(|block| block.area.contains(centre) && block.text.contains(glyph.char)));
        }
    }
}

#[test]
fn running_text_is_read_by_column_even_if_written_across() {
    let left = [
        "The first column tells a story",
        "that runs over several lines",
        "and has nothing to do with",
        "what is printed to its right.",
    ];
    let right = [
        "The second column has another",
        "tale, which is just as long as",
        "the first and shares each of",
        "its baselines with that one.",
    ];
    let mut glyphs = [column(50.0, 200.0, &left), column(300.0, 200.0, &right)].concat();
    glyphs.sort_by(|one, other| one.origin.y.total_cmp(&other.origin.y));
    assert_eq!(text(&glyphs), [left, right].concat().join("\n"));
}

#[test]
fn a_table_under_two_addresses_keeps_its_rows() {
    let glyphs = [
        column(50.0, 200.0, &["Bill to", "Ann Lee", "High Street"]),
        column(300.0, 200.0, &["Ship to", "Bob Ray", "Low Road"]),
        set(50.0, 240.0, "Chair"),
        set(300.0, 240.0, "free"),
    ];
    assert_eq!(
        text(&glyphs.concat()),
        "Bill to\nAnn Lee\nHigh Street\nShip to\nBob Ray\nLow Road\nChair\tfree"
    );
}

#[test]
fn right_to_left_text_comes_in_the_order_of_reading() {
    assert_eq!(text(&set(50.0, 200.0, "(םויה) Acme רובע 1,234.50 ריחמה")), "המחיר 1,234.50 עבור Acme (היום)");
    assert_eq!(text(&[set(50.0, 200.0, "500"), set(200.0, 200.0, "בשחמ")].concat()), "מחשב\t500");
}

#[test]
fn japanese_gets_no_spaces_across_or_down() {
    assert_eq!(text(&set(50.0, 200.0, "東 京 都")), "東京都");
    let down = |x, line: &str| {
        let place = |(row, char): (usize, char)| set(x, 200.0 + 10.0 * row as f64, &char.to_string());
        line.chars()
            .enumerate()
            .flat_map(place)
            .map(|glyph| Glyph { width: 10.0, ..glyph })
            .collect::<Vec<_>>()
    };
    assert_eq!(text(&[down(300.0, "吾輩は猫で"), down(286.0, "ある。")].concat()), "吾輩は猫である。");
}

#[test]
fn a_separate_accent_joins_its_letter() {
    let glyphs = [set(50.0, 200.0, "M¨"), set(55.0, 200.0, "uller Garc´"), set(105.0, 200.0, "ıa")];
    assert_eq!(text(&glyphs.concat()), "Müller García");
}

#[test]
fn spaced_out_letters_make_words() {
    let mut glyphs = set(50.0, 200.0, "WORK HISTORY");
    glyphs.iter_mut().for_each(|glyph| glyph.origin.x *= 1.5);
    assert_eq!(text(&glyphs), "WORK HISTORY");
}

#[test]
fn leading_dots_do_not_make_a_line_spaced_out() {
    let line = "An end . . . . . . . . . . . . . . . . 7";
    assert_eq!(text(&set(50.0, 200.0, line)), line);
}

#[test]
fn headings_written_as_a_row_go_with_their_blocks() {
    let glyphs = [
        set(50.0, 200.0, "Bill to"),
        set(300.0, 200.0, "Ship to"),
        column(50.0, 212.0, &["Ann Lee", "High Street"]),
        column(300.0, 212.0, &["Bob Ray", "Low Road"]),
    ];
    assert_eq!(text(&glyphs.concat()), "Bill to\nAnn Lee\nHigh Street\nShip to\nBob Ray\nLow Road");
}

//! The numbers of list items.

pub const BULLET: &str = "•";

/// `style` is the first number as HTML and OpenDocument write it: `1`, `a`, `A`, `i` or `I`, or `01`.
pub fn spell(number: i64, style: &str) -> String {
    const ROMAN: [(i64, &str); 13] = [
        (1000, "m"),
        (900, "cm"),
        (500, "d"),
        (400, "cd"),
        (100, "c"),
        (90, "xc"),
        (50, "l"),
        (40, "xl"),
        (10, "x"),
        (9, "ix"),
        (5, "v"),
        (4, "iv"),
        (1, "i"),
    ];
    match (style, number) {
        ("A" | "I", _) => spell(number, &style.to_ascii_lowercase()).to_ascii_uppercase(),
        ("a", 1..=780) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat((number as usize).div_ceil(26))
        }
        ("i", 1..=3999) => {
            let mut left = number;
            let digits = ROMAN.map(|(value, digit)| {
                let times = left / value;
                left %= value;
                digit.repeat(times as usize)
            });
            digits.concat()
        }
        ("01", _) => format!("{number:02}"),
        _ => number.to_string(),
    }
}

/// The current number at each level of a list.
#[derive(Default, Clone)]
pub struct Counters([Option<i64>; 10]);

impl Counters {
    /// Counts an item, and starts the levels below it afresh.
    pub fn count(&mut self, level: usize, start: i64, restart: bool) {
        if let Some([own, below @ ..]) = self.0.get_mut(level..) {
            *own = Some(own.filter(|_| !restart).map_or(start, |number| number.saturating_add(1)));
            below.fill(None);
        }
    }

    pub fn at(&self, level: usize) -> Option<i64> {
        *self.0.get(level)?
    }
}

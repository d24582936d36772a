//! Check digits. Each function skips the separators in its input.

pub fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}

fn number(digits: impl Iterator<Item = u32>, modulus: u32) -> u32 {
    digits.fold(0, |rest, digit| (rest * if digit > 9 { 100 } else { 10 } + digit) % modulus)
}

pub fn luhn(text: &str) -> bool {
    let weighted = digits(text).rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>() % 10 == 0
}

/// The bar code of an article.
pub fn gtin(text: &str) -> bool {
    digits(text).rev().zip([1, 3].into_iter().cycle()).map(|(digit, weight)| digit * weight).sum::<u32>() % 10
        == 0
}

pub fn iban(text: &str) -> bool {
    let values = || text.chars().filter_map(|c| c.to_digit(36));
    (15..=34).contains(&values().count()) && number(values().skip(4).chain(values().take(4)), 97) == 1
}

/// A Spanish DNI or NIE.
pub fn dni(text: &str) -> bool {
    let text = text.to_ascii_uppercase();
    let prefix = (0..).zip(['X', 'Y', 'Z']).find(|&(_, letter)| text.starts_with(letter)).map(|pair| pair.0);
    let rest = number(prefix.into_iter().chain(digits(&text)), 23);
    "TRWAGMYFPDXBNJZSQVHLCKE".chars().nth(rest as usize) == text.chars().last()
}

/// A French social security number, in which Corsica's departments count as 19 and 18.
pub fn nir(text: &str) -> bool {
    let text = text.replace("2A", "19").replace("2B", "18");
    97 - number(digits(&text).take(13), 97) == number(digits(&text).skip(13), 100)
}

/// A German tax id: ISO 7064 MOD 11,10, and just one digit repeats among the first ten.
pub fn steuer_id(text: &str) -> bool {
    let product = digits(text).take(10).fold(10, |product, digit| ((digit + product + 9) % 10 + 1) * 2 % 11);
    let distinct = digits(text).take(10).fold(0u32, |seen, digit| seen | 1 << digit).count_ones();
    matches!(distinct, 8 | 9) && digits(text).nth(10) == Some((11 - product) % 10)
}

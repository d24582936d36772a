use std::time::Duration;

use serde_json::Value;

const DAY: u64 = 24 * 60 * 60;
const MOST_SECONDS: u64 = 3650 * DAY;
pub(crate) const WANTED: &str = "a duration like `90s`, `15m`, `4h` or `3d`, of at most `3650d`";

/// Reads text such as `90s` or `3d`.
pub fn parse(value: &Value) -> Option<Duration> {
    let text = value.as_str()?.trim();
    let mut units = [('s', 1), ('m', 60), ('h', 60 * 60), ('d', DAY)].into_iter();
    let (count, unit) = units.find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)))?;
    let seconds = count.parse::<u64>().ok()?.checked_mul(unit)?;
    (seconds <= MOST_SECONDS).then(|| Duration::from_secs(seconds))
}

//! Whether a character can be trusted with more: its record, and checks on what it did by itself.

mod attention;
mod record;
mod spot_checks;

pub use attention::Attention;
pub use record::{LOOKING_TIMES, OperationRecord, RECORD_DAYS, RECORD_PREFIX, Share, measures};
pub use spot_checks::{SpotCheck, SpotCheckRow, SpotCheckView};

//! What one file may cost. docs/documents.md states each of these.

pub const MIB: usize = 1 << 20;
pub const FILE_BYTES: usize = 32 * MIB;
pub const PAGES: u32 = 500;
pub const PIXELS: usize = 120_000_000;
/// All the parts that are taken out of one ZIP package.
pub const UNPACKED_BYTES: usize = 384 * MIB;
pub const TEXT_BYTES: usize = 64 * MIB;
pub const PARAGRAPHS: usize = 500_000;
/// Elements within elements.
pub const DEPTH: usize = 400;
/// Files within files.
pub const NESTING: usize = 8;
pub const ATTACHMENTS: usize = 100;

pub const REPLY_BYTES: usize = 192 * MIB;
pub const MEMORY_BYTES: usize = 2048 * MIB;
pub const CPU_SECONDS: u64 = 60;
/// Longer than the CPU limit, because OCR takes seconds a page in processes of its own.
pub const WALL_SECONDS: u32 = 900;

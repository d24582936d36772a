use std::path::{Path, PathBuf};

/// A model on the Hugging Face hub, pinned to the byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ModelSpec {
    pub(crate) repository: &'static str,
    pub(crate) revision: &'static str,
    pub(crate) config: Pinned,
    pub(crate) tokenizer: Pinned,
    pub(crate) weights: Pinned,
    /// With prompts of the usual length, and with a full context.
    pub(crate) memory_bytes: u64,
    pub(crate) peak_memory_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pinned {
    pub(crate) name: &'static str,
    pub(crate) bytes: u64,
    pub(crate) sha256: &'static str,
}

/// What the weights become. The name changes whenever the layout does.
pub(crate) const QUANTISED: &str = "fused-q8_0.gguf";

const SMOLLM2_TOKENIZER: Pinned = Pinned {
    name: "tokenizer.json",
    bytes: 2_104_556,
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
};

impl ModelSpec {
    pub const DEFAULT: Self = Self {
        repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        revision: "31b70e2e869a7173562077fd711b654946d38674",
        config: Pinned {
            name: "config.json",
            bytes: 908,
            sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
        },
        tokenizer: SMOLLM2_TOKENIZER,
        weights: Pinned {
            name: "model.safetensors",
            bytes: 3_422_777_952,
            sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        },
        memory_bytes: 4_400_000_000,
        peak_memory_bytes: 4_800_000_000,
    };

    /// Too weak for real cases: it is for testing an installation.
    pub const SMALLEST: Self = Self {
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        config: Pinned {
            name: "config.json",
            bytes: 861,
            sha256: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
        },
        tokenizer: SMOLLM2_TOKENIZER,
        weights: Pinned {
            name: "model.safetensors",
            bytes: 269_060_552,
            sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        },
        memory_bytes: 300_000_000,
        peak_memory_bytes: 500_000_000,
    };

    pub const ALL: [Self; 2] = [Self::DEFAULT, Self::SMALLEST];

    /// Finds a model by its name, with or without the publisher, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let is = |known: &str| known.eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(|spec| is(spec.name()) || is(spec.repository))
    }

    pub fn name(&self) -> &'static str {
        self.repository.split_once('/').map_or(self.repository, |(_, name)| name)
    }

    /// What to tell the operator first, if a download is still needed.
    pub fn notice(&self, folder: &Path) -> Option<String> {
        let own = self.folder_in(folder);
        let present = [QUANTISED, self.weights.name].iter().any(|name| own.join(name).exists());
        (!present).then(|| {
            format!(
                "The embedded model, {}, is a {} download and needs {} of memory. It is kept in {}.",
                self.name(),
                size(self.weights.bytes),
                size(self.memory_bytes),
                folder.display(),
            )
        })
    }

    pub(crate) fn folder_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.name()).join(self.revision)
    }
}

pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        1_000_000_000.. => format!("{:.1} GB", bytes as f64 / 1e9),
        _ => format!("{:.0} MB", bytes as f64 / 1e6),
    }
}

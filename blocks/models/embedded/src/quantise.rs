//! Turns the published bfloat16 weights into the Q8_0 file that `Network` loads.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Seek, SeekFrom};
use std::path::Path;

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{DType, Device, Tensor};
use serde::Deserialize;

use crate::network::Shape;
use crate::prepare::PrepareError;
use crate::status::Status;

/// Matrices that read the same input are stacked, so that one product does the work of several.
const LAYER: [(&str, &[&str]); 6] = [
    ("attention_norm", &["input_layernorm"]),
    ("qkv", &["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"]),
    ("attention_out", &["self_attn.o_proj"]),
    ("mlp_norm", &["post_attention_layernorm"]),
    ("gate_up", &["mlp.gate_proj", "mlp.up_proj"]),
    ("down", &["mlp.down_proj"]),
];

pub(crate) fn quantise(from: &Path, to: &Path, shape: &Shape, status: &Status) -> Result<(), PrepareError> {
    let mut plan = vec![
        ("embedding".to_owned(), vec!["model.embed_tokens.weight".to_owned()]),
        ("norm".to_owned(), vec!["model.norm.weight".to_owned()]),
    ];
    for layer in 0..shape.num_hidden_layers {
        plan.extend(LAYER.map(|(name, parts)| {
            let parts = parts.iter().map(|part| format!("model.layers.{layer}.{part}.weight"));
            (format!("{layer}.{name}"), parts.collect())
        }));
    }
    let mut source = Safetensors::open(from)?;
    let mut tensors = Vec::new();
    for (name, parts) in &plan {
        let percent = tensors.len() * 100 / plan.len();
        status.preparing(format!("The model is being prepared for first use ({percent}%)."))?;
        let parts = parts.iter().map(|part| source.read(part)).collect::<Result<Vec<_>, _>>()?;
        let tensor = Tensor::cat(&parts, 0)?;
        let kind = if tensor.rank() == 1 { GgmlDType::F32 } else { GgmlDType::Q8_0 };
        tensors.push((name.as_str(), QTensor::quantize(&tensor, kind)?));
    }

    let part = to.with_added_extension("part");
    let write = || -> Result<(), PrepareError> {
        let mut file = BufWriter::new(File::create(&part)?);
        let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
        gguf_file::write(&mut file, &[], &tensors)?;
        file.into_inner().map_err(|error| error.into_error())?.sync_all()?;
        Ok(fs::rename(&part, to)?)
    };
    // A full disk gets its space back: the database may be on it.
    write().inspect_err(|_| drop(fs::remove_file(&part)))
}

/// Reads a tensor at a time. candle's readers need the whole file in memory, or `unsafe` to map it.
struct Safetensors {
    file: File,
    data_start: u64,
    entries: HashMap<String, Entry>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl Safetensors {
    fn open(path: &Path) -> Result<Self, PrepareError> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let mut header = Vec::new();
        (&file).take(u64::from_le_bytes(length)).read_to_end(&mut header)?;
        let entries = serde_json::from_slice(&header).map_err(PrepareError::damaged)?;
        Ok(Self { data_start: file.stream_position()?, file, entries })
    }

    fn read(&mut self, name: &str) -> Result<Tensor, PrepareError> {
        let entry = self.entries.get(name).filter(|entry| entry.dtype == "BF16");
        let entry = entry.ok_or_else(|| PrepareError::damaged(format!("no bfloat16 tensor {name}")))?;
        let mut bytes = vec![0; entry.shape.iter().product::<usize>() * 2];
        self.file.seek(SeekFrom::Start(self.data_start + entry.data_offsets.0))?;
        self.file.read_exact(&mut bytes)?;
        Ok(Tensor::from_raw_buffer(&bytes, DType::BF16, &entry.shape, &Device::Cpu)?)
    }
}

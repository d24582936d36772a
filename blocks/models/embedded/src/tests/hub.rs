//! A loopback stand-in for the hub, and a tiny model with seeded random weights to serve from it.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use half::bf16;
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use crate::ModelSpec;
use crate::prepare::Installation;
use crate::spec::Pinned;
use crate::vocabulary::byte_alphabet;

#[derive(Clone, Copy)]
pub enum Fault {
    HangUpAfter(usize),
    IgnoreRange,
    FlipAByte,
    NotFound,
    LoginPage,
}

pub struct Hub {
    pub spec: ModelSpec,
    pub weights: Vec<u8>,
    url: String,
    /// Where each request for the weights asked to start.
    pub starts: Arc<Mutex<Vec<usize>>>,
}

impl Hub {
    /// Each request for the weights meets the next fault, while there are any.
    pub fn serve(faults: &[Fault]) -> Self {
        let weights = weights();
        let files = [
            ("config.json", config()),
            ("tokenizer.json", tokenizer()),
            ("model.safetensors", weights.clone()),
        ];
        let [config, tokenizer, pinned] = files.each_ref().map(|(name, bytes)| Pinned {
            name,
            bytes: bytes.len() as u64,
            sha256: hex::encode(Sha256::digest(bytes)).leak(),
        });
        let spec = ModelSpec {
            repository: "test/tiny",
            revision: "1",
            config,
            tokenizer,
            weights: pinned,
            memory_bytes: 1,
            peak_memory_bytes: 1,
        };
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let starts = Arc::new(Mutex::new(Vec::new()));
        let (log, files, mut faults) =
            (starts.clone(), HashMap::from(files), VecDeque::from(faults.to_vec()));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let name =
                    head[0].strip_prefix("GET /test/tiny/resolve/1/").unwrap().split(' ').next().unwrap();
                let range =
                    head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
                let start = range.map_or(0, |start| start.parse().unwrap());
                let mut fault = None;
                if name == pinned.name {
                    log.lock().push(start);
                    fault = faults.pop_front();
                }
                let _ = stream.write_all(&response(&files[name], start, fault));
            }
        });
        Self { spec, weights, url, starts }
    }

    pub fn installation(&self, folder: &Path) -> Installation {
        let http = super::client().no_proxy().build().unwrap();
        Installation { spec: self.spec, folder: self.spec.folder_in(folder), hub: self.url.clone(), http }
    }
}

fn response(file: &[u8], start: usize, fault: Option<Fault>) -> Vec<u8> {
    let partial = format!("206 X\r\ncontent-range: bytes {start}-{}/{}", file.len() - 1, file.len());
    let (status, mut body) = match (fault, start) {
        (Some(Fault::NotFound), _) => ("404 X", vec![]),
        (Some(Fault::LoginPage), _) => ("200 X", b"<html>".to_vec()),
        (Some(Fault::IgnoreRange), _) | (_, 0) => ("200 X", file.to_vec()),
        _ => (partial.as_str(), file[start..].to_vec()),
    };
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    match fault {
        Some(Fault::HangUpAfter(bytes)) => body.truncate(bytes),
        Some(Fault::FlipAByte) => body[5000] ^= 1,
        _ => {}
    }
    [head.into_bytes(), body].concat()
}

fn config() -> Vec<u8> {
    let config = json!({
        "num_hidden_layers": 1, "hidden_size": 128, "intermediate_size": 32, "num_attention_heads": 2,
        "num_key_value_heads": 1, "rms_norm_eps": 1e-5, "rope_theta": 10000,
    });
    config.to_string().into_bytes()
}

/// A token for each byte, numbered by its value, and then the two turn markers.
fn tokenizer() -> Vec<u8> {
    let vocab: Map<_, _> =
        byte_alphabet().into_iter().map(|(c, byte)| (c.to_string(), byte.into())).collect();
    let special = |id, content| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    let tokenizer = json!({
        "added_tokens": [special(256, "<|im_start|>"), special(257, "<|im_end|>")],
        "pre_tokenizer": { "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false },
        "model": { "type": "BPE", "vocab": vocab, "merges": [] },
    });
    tokenizer.to_string().into_bytes()
}

fn weights() -> Vec<u8> {
    let tensors: [(&str, &[usize]); 11] = [
        ("embed_tokens", &[258, 128]),
        ("norm", &[128]),
        ("layers.0.input_layernorm", &[128]),
        ("layers.0.self_attn.q_proj", &[128, 128]),
        ("layers.0.self_attn.k_proj", &[64, 128]),
        ("layers.0.self_attn.v_proj", &[64, 128]),
        ("layers.0.self_attn.o_proj", &[128, 128]),
        ("layers.0.post_attention_layernorm", &[128]),
        ("layers.0.mlp.gate_proj", &[32, 128]),
        ("layers.0.mlp.up_proj", &[32, 128]),
        ("layers.0.mlp.down_proj", &[128, 32]),
    ];
    let mut rng = StdRng::seed_from_u64(7);
    let (mut header, mut data) = (json!({ "__metadata__": { "format": "pt" } }), Vec::new());
    for (name, shape) in tensors {
        let start = data.len();
        for _ in 0..shape.iter().product() {
            data.extend(bf16::from_f32(rng.random_range(-0.6..0.6)).to_le_bytes());
        }
        header[format!("model.{name}.weight")] =
            json!({ "dtype": "BF16", "shape": shape, "data_offsets": [start, data.len()] });
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

//! The Llama forward pass on candle's quantised products. candle's own `quantized_llama` copies its
//! whole attention cache for every token, cannot rewind it, and scores only the last token of a batch.

use std::io::{Read, Seek};

use candle_core::quantized::{QMatMul, gguf_file};
use candle_core::{Device, Module, Result, Tensor, bail};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::attention::{HEAD, Head, Vector};

/// The model's `config.json`.
#[derive(Deserialize)]
pub(crate) struct Shape {
    pub(crate) num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    rms_norm_eps: f32,
    rope_theta: f64,
}

pub(crate) struct Network {
    shape: Shape,
    /// Also the output layer: the two are tied.
    embedding: QMatMul,
    layers: Vec<Layer>,
    norm: Vec<f32>,
}

struct Layer {
    attention_norm: Vec<f32>,
    qkv: QMatMul,
    attention_out: QMatMul,
    mlp_norm: Vec<f32>,
    gate_up: QMatMul,
    down: QMatMul,
}

/// The tokens that the network has read, and what each head of each layer keeps of them.
#[derive(Default)]
pub(crate) struct Memory {
    tokens: Vec<u32>,
    heads: Vec<Head>,
}

impl Memory {
    pub(crate) fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub(crate) fn truncate(&mut self, tokens: usize) {
        self.tokens.truncate(tokens);
        self.heads.iter_mut().for_each(|head| head.truncate(tokens));
    }
}

impl Network {
    pub(crate) fn load(shape: Shape, file: &mut (impl Read + Seek)) -> Result<Self> {
        if shape.hidden_size != shape.num_attention_heads * HEAD {
            bail!("attention heads must have {HEAD} dimensions");
        }
        let content = gguf_file::Content::read(file)?;
        let mut read = |name: &str| content.tensor(file, name, &Device::Cpu);
        let vector = |tensor: candle_core::quantized::QTensor| tensor.dequantize(&Device::Cpu)?.to_vec1();
        let mut layers = Vec::new();
        for layer in 0..shape.num_hidden_layers {
            let mut read = |name| read(&format!("{layer}.{name}"));
            layers.push(Layer {
                attention_norm: vector(read("attention_norm")?)?,
                qkv: QMatMul::from_qtensor(read("qkv")?)?,
                attention_out: QMatMul::from_qtensor(read("attention_out")?)?,
                mlp_norm: vector(read("mlp_norm")?)?,
                gate_up: QMatMul::from_qtensor(read("gate_up")?)?,
                down: QMatMul::from_qtensor(read("down")?)?,
            });
        }
        let embedding = QMatMul::from_qtensor(read("embedding")?)?;
        Ok(Self { shape, embedding, layers, norm: vector(read("norm")?)? })
    }

    /// Reads `tokens` after those in `memory`. For each of the last `scored` it returns the scores of
    /// the token that follows. After an error, `memory` is of no further use.
    pub(crate) fn read(&self, memory: &mut Memory, tokens: &[u32], scored: usize) -> Result<Vec<Vec<f32>>> {
        let Shape { hidden_size, intermediate_size, num_key_value_heads, .. } = self.shape;
        let rows = tokens.len();
        let start = memory.tokens.len();
        let turns: Vec<_> = (start..start + rows).map(|position| self.turn(position)).collect();
        memory.tokens.extend(tokens);
        memory.heads.resize(self.layers.len() * num_key_value_heads, Head::default());

        let mut state = flat(self.embedding.embedding(&Tensor::new(tokens, &Device::Cpu)?)?)?;
        for (layer, heads) in self.layers.iter().zip(memory.heads.chunks_mut(num_key_value_heads)) {
            let qkv = flat(product(&layer.qkv, self.normed(&state, &layer.attention_norm), rows)?)?;
            let attended = self.attend(heads, qkv.as_chunks().0, &turns);
            add(&mut state, flat(product(&layer.attention_out, attended, rows)?)?);

            let gate_up = flat(product(&layer.gate_up, self.normed(&state, &layer.mlp_norm), rows)?)?;
            let mut gated = Vec::with_capacity(rows * intermediate_size);
            for (gate, up) in gate_up.chunks(2 * intermediate_size).map(|row| row.split_at(intermediate_size))
            {
                gated.extend(gate.iter().zip(up).map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up));
            }
            add(&mut state, flat(product(&layer.down, gated, rows)?)?);
        }
        if scored == 0 {
            return Ok(Vec::new());
        }
        state.drain(..rows.saturating_sub(scored) * hidden_size);
        product(&self.embedding, self.normed(&state, &self.norm), scored)?.to_vec2()
    }

    fn normed(&self, state: &[f32], weights: &[f32]) -> Vec<f32> {
        let mut out = Vec::with_capacity(state.len());
        for row in state.chunks(self.shape.hidden_size) {
            let mean_square = row.iter().map(|x| x * x).sum::<f32>() / row.len() as f32;
            let scale = (mean_square + self.shape.rms_norm_eps).sqrt().recip();
            out.extend(row.iter().zip(weights).map(|(x, weight)| x * scale * weight));
        }
        out
    }

    fn turn(&self, position: usize) -> Turn {
        Turn(std::array::from_fn(|pair| {
            let frequency = self.shape.rope_theta.powf(-2.0 * pair as f64 / HEAD as f64);
            let (sin, cos) = (position as f64 * frequency).sin_cos();
            (sin as f32, cos as f32)
        }))
    }

    /// For each token `qkv` holds its queries, then its keys, then its values.
    fn attend(&self, heads: &mut [Head], qkv: &[Vector], turns: &[Turn]) -> Vec<f32> {
        let (query_heads, kv_heads) = (self.shape.num_attention_heads, heads.len());
        let group = query_heads / kv_heads;
        let work: Vec<_> = heads.iter_mut().map(|head| Mutex::new((head, Vec::new()))).collect();
        let run = |index: usize| {
            let Some(mut work) = work.get(index).map(Mutex::lock) else { return };
            let (head, out) = &mut *work;
            let mut scores = Vec::new();
            for (token, turn) in qkv.chunks(query_heads + 2 * kv_heads).zip(turns) {
                let key_and_value =
                    token.get(query_heads + index).zip(token.get(query_heads + kv_heads + index));
                key_and_value.into_iter().for_each(|(key, value)| head.push(&turn.apply(key), value));
                for query in token.iter().skip(index * group).take(group) {
                    out.push(pulp::Arch::new().dispatch(
                        #[inline(always)]
                        || head.attend(&turn.apply(query), &mut scores),
                    ));
                }
            }
        };
        candle_core::utils::barrier_pool().execute_chunked(kv_heads, |range| range.for_each(run));

        let by_head: Vec<Vec<Vector>> = work.into_iter().map(|work| work.into_inner().1).collect();
        let mut by_token = Vec::with_capacity(turns.len() * self.shape.hidden_size);
        for token in 0..turns.len() {
            let vectors = by_head.iter().filter_map(|out| out.chunks(group).nth(token));
            vectors.for_each(|vectors| by_token.extend_from_slice(vectors.as_flattened()));
        }
        by_token
    }
}

/// The rotary encoding of one position: a sine and cosine for each pair of dimensions.
struct Turn([(f32, f32); HEAD / 2]);

impl Turn {
    fn apply(&self, vector: &Vector) -> Vector {
        let mut turned = *vector;
        let (low, high) = turned.split_at_mut(HEAD / 2);
        for ((x, y), (sin, cos)) in low.iter_mut().zip(high).zip(self.0) {
            (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
        }
        turned
    }
}

fn product(weights: &QMatMul, input: Vec<f32>, rows: usize) -> Result<Tensor> {
    weights.forward(&Tensor::from_vec(input, (rows, ()), &Device::Cpu)?)
}

fn flat(tensor: Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

fn add(state: &mut [f32], change: Vec<f32>) {
    state.iter_mut().zip(change).for_each(|(x, change)| *x += change);
}

//! What one attention head remembers of the tokens so far, in bfloat16 as the model was trained.

use half::bf16;

pub(crate) const HEAD: usize = 64;
pub(crate) type Vector = [f32; HEAD];
type Tile = [[u16; HEAD]; HEAD];

/// `HEAD` tokens. Keys are stored transposed, so that both halves of attention are `add_rows`.
#[derive(Clone)]
struct Block {
    keys: Box<Tile>,
    values: Box<Tile>,
}

#[derive(Clone, Default)]
pub(crate) struct Head {
    blocks: Vec<Block>,
    tokens: usize,
}

impl Head {
    pub(crate) fn push(&mut self, key: &Vector, value: &Vector) {
        let slot = self.tokens % HEAD;
        if slot == 0 {
            self.blocks
                .push(Block { keys: Box::new([[0; HEAD]; HEAD]), values: Box::new([[0; HEAD]; HEAD]) });
        }
        self.tokens += 1;
        let narrow = |x: f32| bf16::from_f32(x).to_bits();
        if let Some(Block { keys, values }) = self.blocks.last_mut() {
            let column = keys.iter_mut().filter_map(|row| row.get_mut(slot));
            column.zip(key).for_each(|(cell, x)| *cell = narrow(*x));
            values.get_mut(slot).into_iter().for_each(|row| *row = value.map(narrow));
        }
    }

    pub(crate) fn truncate(&mut self, tokens: usize) {
        self.tokens = self.tokens.min(tokens);
        self.blocks.truncate(self.tokens.div_ceil(HEAD));
    }

    /// Inlined, so that it is compiled for the vector instructions that the caller dispatches to.
    #[inline(always)]
    pub(crate) fn attend(&self, query: &Vector, scores: &mut Vec<f32>) -> Vector {
        let query = query.map(|x| x / (HEAD as f32).sqrt());
        scores.clear();
        for block in &self.blocks {
            scores.extend_from_slice(&add_rows([0.0; HEAD], &query, &block.keys));
        }
        scores.truncate(self.tokens);
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        let mut total = 0.0;
        for score in scores.iter_mut() {
            // Below this a weight is lost in rounding, and soon becomes a slow subnormal number.
            *score = if *score - top < -20.0 { 0.0 } else { (*score - top).exp() };
            total += *score;
        }
        let mut sum = [0.0; HEAD];
        for (weights, block) in scores.chunks(HEAD).zip(&self.blocks) {
            sum = add_rows(sum, weights, &block.values);
        }
        sum.map(|x| x / total)
    }
}

#[inline(always)]
fn add_rows(mut sum: Vector, weights: &[f32], rows: &Tile) -> Vector {
    for (weight, row) in weights.iter().zip(rows) {
        for (sum, bits) in sum.iter_mut().zip(row) {
            *sum += weight * f32::from_bits(u32::from(*bits) << 16);
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_the_textbook_formula_as_tokens_come_and_go() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut vector = || -> Vector { std::array::from_fn(|_| f32::from(rng.random::<i8>()) / 64.0) };
        let (mut head, mut seen) = (Head::default(), Vec::new());
        for (keep, add) in [(0, 1), (1, 63), (64, 1), (64, 70), (100, 3), (5, 0), (0, 130)] {
            head.truncate(keep);
            seen.truncate(keep);
            for _ in 0..add {
                let (key, value) = (vector(), vector());
                head.push(&key, &value);
                seen.push((key, value));
            }
            let query = vector();
            let weight = |key: &Vector| (key.iter().zip(query).map(|(k, q)| k * q).sum::<f32>() / 8.0).exp();
            let total: f32 = seen.iter().map(|(key, _)| weight(key)).sum();
            for (at, got) in head.attend(&query, &mut Vec::new()).into_iter().enumerate() {
                let expected: f32 = seen.iter().map(|(key, value)| weight(key) / total * value[at]).sum();
                assert!((got - expected).abs() < 1e-4, "{got} for {expected} after {keep} + {add}");
            }
        }
    }
}

//! BERT's layers. A batch's texts lie one after another, a row for each token, so nothing is padded.

use std::iter::zip;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use crate::{
    error::{Result, unfit},
    tokens::Token,
    weights::{Tensor, WEIGHTS, Weights},
};

pub(crate) const CONFIG: &str = "config.json";

#[derive(Deserialize)]
pub(crate) struct Config {
    model_type: String,
    hidden_act: String,
    pub hidden_size: usize,
    intermediate_size: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    type_vocab_size: usize,
    vocab_size: usize,
}

impl Config {
    pub fn parse(json: &str) -> Result<Self> {
        let config: Self = serde_json::from_str(json)
            .map_err(|error| unfit(CONFIG, format!("is not a BERT's: {error}")))?;
        if config.model_type != "bert" || config.hidden_act != "gelu" {
            return Err(unfit(CONFIG, "is not that of a BERT with GELU"));
        }
        let Self { hidden_size: width, num_attention_heads: heads, .. } = config;
        let lengths = [width, heads, config.intermediate_size, config.type_vocab_size];
        if lengths.contains(&0) || width % heads != 0 || config.max_position_embeddings < 2 {
            return Err(unfit(CONFIG, "has sizes that do not fit together"));
        }
        Ok(config)
    }
}

pub(crate) struct Encoder {
    pub config: Config,
    weights: Weights,
    /// It is half of the model and a text needs few of its rows, so it stays on disk.
    words: Tensor,
    /// Each with the embedding of the first segment added.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: (Linear, Norm),
    widen: Linear,
    narrow: (Linear, Norm),
}

impl Encoder {
    pub fn load(config: Config, weights: Weights) -> Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let linear = |name: String, inputs, outputs| Linear::load(&weights, &name, inputs, outputs);
        let norm = |name: &str| Norm::load(&weights, name, &config);
        let layer = |number| {
            let name = |part| format!("encoder.layer.{number}.{part}");
            let output = |part, inputs| {
                Ok((linear(name(part) + ".dense", inputs, width)?, norm(&name(part))?))
            };
            Ok(Layer {
                query: linear(name("attention.self.query"), width, width)?,
                key: linear(name("attention.self.key"), width, width)?,
                value: linear(name("attention.self.value"), width, width)?,
                attended: output("attention.output", width)?,
                widen: linear(name("intermediate.dense"), width, wide)?,
                narrow: output("output", wide)?,
            })
        };
        let table = |name| format!("embeddings.{name}_embeddings.weight");
        let segments = weights.read(&table("token_type"), &[config.type_vocab_size, width])?;
        let mut positions =
            weights.read(&table("position"), &[config.max_position_embeddings, width])?;
        positions.chunks_mut(width).for_each(|position| add(position, &segments));
        Ok(Self {
            words: weights.tensor(&table("word"), &[config.vocab_size, width])?,
            norm: norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            positions,
            weights,
            config,
        })
    }

    /// The sum of each text's rows after the last layer.
    pub fn encode(&self, texts: &[Vec<Token>]) -> Result<Vec<Vec<f32>>> {
        let (width, gemm, mut rows) = (self.config.hidden_size, GemmExecutor::new(), Vec::new());
        let mut spans = Vec::new();
        for text in texts {
            spans.push(rows.len()..rows.len() + text.len() * width);
            for (token, position) in zip(text, self.positions.chunks(width)) {
                let mut row = self.weights.row(self.words, *token)?;
                add(&mut row, position);
                rows.append(&mut row);
            }
        }
        self.norm.apply(&mut rows);
        let [mut queries, mut keys, mut values, mut mixed] = [(); 4].map(|()| rows.clone());
        let mut widened = vec![0.0; rows.len() / width * self.config.intermediate_size];
        for layer in &self.layers {
            layer.query.apply(&gemm, &rows, &mut queries, Output::Replace)?;
            layer.key.apply(&gemm, &rows, &mut keys, Output::Replace)?;
            layer.value.apply(&gemm, &rows, &mut values, Output::Replace)?;
            for span in &spans {
                let own = [&queries, &keys, &values].map(|all| &all[span.clone()]);
                self.attend(&gemm, own, &mut mixed[span.clone()])?;
            }
            layer.attended.0.apply(&gemm, &mixed, &mut rows, Output::Add)?;
            layer.attended.1.apply(&mut rows);
            layer.widen.apply(&gemm, &rows, &mut widened, Output::Replace)?;
            Gelu {}.map_mut(&mut widened);
            layer.narrow.0.apply(&gemm, &widened, &mut rows, Output::Add)?;
            layer.narrow.1.apply(&mut rows);
        }
        let sums = spans.into_iter().map(|span| {
            let mut sum = vec![0.0; width];
            rows[span].chunks(width).for_each(|row| add(&mut sum, row));
            sum
        });
        Ok(sums.collect())
    }

    /// Self-attention within one text, given its queries, keys and values.
    fn attend(&self, gemm: &GemmExecutor, given: [&[f32]; 3], mixed: &mut [f32]) -> Result<()> {
        let width = self.config.hidden_size;
        let (tokens, share) = (mixed.len() / width, width / self.config.num_attention_heads);
        let (mut attention, mut head) = (vec![0.0; tokens * tokens], vec![0.0; tokens * share]);
        for first in (0..width).step_by(share) {
            let [queries, keys, values] = given.map(|all| {
                Matrix::from_data([tokens, width], all).slice((.., first..first + share))
            });
            let scaled = GemmOptions { alpha: (share as f32).sqrt().recip(), ..Default::default() };
            multiply(
                gemm,
                queries,
                GemmInputB::Unpacked(keys.transposed()),
                &mut attention,
                scaled,
            )?;
            for row in attention.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let attention = Matrix::from_data([tokens, tokens], &attention[..]);
            multiply(gemm, attention, GemmInputB::Unpacked(values), &mut head, Default::default())?;
            for (row, part) in zip(mixed.chunks_mut(width), head.chunks(share)) {
                row[first..first + share].copy_from_slice(part);
            }
        }
        Ok(())
    }
}

struct Linear {
    inputs: usize,
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
}

enum Output {
    Replace,
    Add,
}

impl Linear {
    fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = weights.read(&format!("{name}.weight"), &[outputs, inputs])?;
        let weight = Matrix::from_data([outputs, inputs], &weight[..]);
        Ok(Self {
            inputs,
            weight: GemmExecutor::<f32>::new().prepack_b(weight.transposed()),
            bias: weights.read(&format!("{name}.bias"), &[outputs])?,
        })
    }

    fn apply(&self, gemm: &GemmExecutor, rows: &[f32], out: &mut [f32], how: Output) -> Result<()> {
        let beta = match how {
            Output::Replace => 0.0,
            Output::Add => 1.0,
        };
        let bias = Some(BiasVector::Row(&self.bias[..]));
        let rows = Matrix::from_data([rows.len() / self.inputs, self.inputs], rows);
        let options = GemmOptions { beta, bias, ..Default::default() };
        multiply(gemm, rows, GemmInputB::Packed(&self.weight), out, options)
    }
}

struct Norm {
    scale: Vec<f32>,
    shift: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(weights: &Weights, name: &str, config: &Config) -> Result<Self> {
        let read = |part| weights.read(&format!("{name}.LayerNorm.{part}"), &[config.hidden_size]);
        Ok(Self { scale: read("weight")?, shift: read("bias")?, epsilon: config.layer_norm_eps })
    }

    fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_mut(self.scale.len()) {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.shift),
                bias: 0.0,
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn multiply(
    gemm: &GemmExecutor,
    left: Matrix,
    right: GemmInputB<f32>,
    out: &mut [f32],
    options: GemmOptions<f32, f32, f32>,
) -> Result<()> {
    gemm.gemm(out, GemmInputA::Unpacked(left), right, options)
        .map_err(|error| unfit(WEIGHTS, format!("cannot be multiplied: {error}")))
}

fn add(sum: &mut [f32], more: &[f32]) {
    zip(sum, more).for_each(|(sum, more)| *sum += more);
}

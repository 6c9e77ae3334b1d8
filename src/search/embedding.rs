//! A BERT sentence model, run on the processor. Texts that mean alike get vectors that point alike.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result};
use candle_core::{Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config, DTYPE};
use tokenizers::{Tokenizer, TruncationParams};

pub const WEIGHTS: &str = "model.safetensors";
const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
/// What a model's folder must hold.
pub const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

/// A text is known by its beginning. The default model was trained on this many tokens.
const MOST_TOKENS: usize = 128;
/// More than those tokens could cover.
const MOST_BYTES: usize = 4096;

pub struct Model {
    bert: BertModel,
    tokenizer: Tokenizer,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Model> {
        let read = |name| fs::read(folder.join(name)).context(name);
        let config: Config = serde_json::from_slice(&read(CONFIG)?).context(CONFIG)?;
        let mut tokenizer = Tokenizer::from_bytes(read(TOKENIZER)?)
            .map_err(Error::from_boxed)
            .context(TOKENIZER)?;
        let truncation = TruncationParams {
            max_length: MOST_TOKENS,
            ..TruncationParams::default()
        };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))
            .map_err(Error::from_boxed)?;
        let weights = VarBuilder::from_buffered_safetensors(read(WEIGHTS)?, DTYPE, &Device::Cpu);
        let bert = weights.and_then(|weights| BertModel::load(weights, &config));
        Ok(Model {
            bert: bert.context(WEIGHTS)?,
            tokenizer,
        })
    }

    /// The mean of its tokens' vectors, with a signed byte for each dimension.
    pub fn embed(&self, text: &str) -> Result<Vec<u8>> {
        let beginning = &text[..text.floor_char_boundary(MOST_BYTES)];
        let tokens = self
            .tokenizer
            .encode(beginning, true)
            .map_err(Error::from_boxed)?;
        let ids = Tensor::new(tokens.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let by_token = self.bert.forward(&ids, &ids.zeros_like()?, None)?;
        let mean: Vec<f32> = by_token.mean(1)?.squeeze(0)?.to_vec1()?;
        let largest = mean.iter().fold(f32::EPSILON, |most, x| most.max(x.abs()));
        let to_byte = |x: &f32| ((x / largest * 127.0).round() as i8).cast_unsigned();
        Ok(mean.iter().map(to_byte).collect())
    }
}

/// The cosine of the angle between two vectors.
pub fn nearness(one: &[u8], other: &[u8]) -> f32 {
    let dot = |a: &[u8], b: &[u8]| {
        let wide = |byte: &u8| i32::from(byte.cast_signed());
        a.iter().zip(b).map(|(a, b)| wide(a) * wide(b)).sum::<i32>() as f32
    };
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt().max(1.0)
}

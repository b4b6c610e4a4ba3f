//! A model that is loaded.

use std::{fs, path::Path};

use rayon::prelude::*;

use crate::{
    EmbedError, Vector,
    encoder::{CONFIG, Config, Encoder},
    error::{Result, at, unfit},
    tokens::{VOCABULARY, Vocabulary},
    weights::{WEIGHTS, Weights},
};

/// As in the default model's own settings.
const MAX_TOKENS: usize = 256;
/// So many texts keep the matrix products busy, and their rows within the CPU's cache.
const BATCH: usize = 8;

pub struct Model {
    vocabulary: Vocabulary,
    encoder: Encoder,
}

impl Model {
    pub fn open(folder: &Path) -> Result<Self> {
        let text = |name| fs::read_to_string(folder.join(name)).map_err(at(&folder.join(name)));
        let (config, weights) =
            (Config::parse(&text(CONFIG)?)?, Weights::open(&folder.join(WEIGHTS))?);
        let vocabulary = Vocabulary::new(&text(VOCABULARY)?)?;
        Ok(Self { vocabulary, encoder: Encoder::load(config, weights)? })
    }

    /// The number of a vector's dimensions.
    pub fn width(&self) -> usize {
        self.encoder.config.hidden_size
    }

    /// A vector for each text. Each call has threads of its own, so that none waits for a longer one.
    pub fn embed(&self, texts: &[String], threads: usize) -> Result<Vec<Vector>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build();
        let batches = || texts.par_chunks(BATCH).map(|batch| self.embed_batch(batch)).collect();
        let batches: Result<Vec<_>> = pool.map_err(EmbedError::Threads)?.install(batches);
        Ok(batches?.concat())
    }

    fn embed_batch(&self, texts: &[String]) -> Result<Vec<Vector>> {
        let limit = MAX_TOKENS.min(self.encoder.config.max_position_embeddings);
        let tokens: Vec<_> = texts.iter().map(|text| self.vocabulary.tokens(text, limit)).collect();
        let vector = |sum: Vec<f32>| {
            Vector::along(&sum).ok_or_else(|| unfit(WEIGHTS, "gives values that are not numbers"))
        };
        self.encoder.encode(&tokens)?.into_iter().map(vector).collect()
    }
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use super::*;
    use crate::testing::write_model;

    const GROUPS: &[&str] = &["car van", "tea coffee", "red green"];

    fn embed(model: &Model, texts: &[&str]) -> Vec<Vector> {
        model.embed(&Vec::from_iter(texts.iter().map(|text| text.to_string())), 2).unwrap()
    }

    #[test]
    fn texts_are_near_as_far_as_their_words_are_alike() {
        let folder = tempfile::tempdir().unwrap();
        write_model(folder.path(), GROUPS, 0.0).unwrap();
        let all =
            embed(&Model::open(folder.path()).unwrap(), &["A car.", "van", "red van", "tea", ""]);
        let cosines = all.iter().map(|other| format!("{:.2}", all[0].cosine(other)));
        assert_eq!(Vec::from_iter(cosines), ["1.00", "1.00", "0.71", "0.00", "0.00"]);
    }

    #[test]
    fn a_text_gives_the_same_vector_whatever_is_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        write_model(folder.path(), GROUPS, 1.0).unwrap();
        let (model, long) = (Model::open(folder.path()).unwrap(), "red tea ".repeat(500));
        let texts = ["car tea", "tea car", "", &long].repeat(5);
        let together = embed(&model, &texts);
        assert!(together[0].cosine(&together[1]) < 0.999, "the order of words must count");
        for (text, vector) in texts.iter().zip(&together) {
            assert!(embed(&model, &[text])[0].cosine(vector) > 0.9999, "{text}");
        }
    }

    #[test]
    fn a_file_that_is_cut_short_or_for_another_model_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |name: &str, change: &dyn Fn(Vec<u8>) -> Vec<u8>| {
            let path = folder.path().join(name);
            write_model(folder.path(), GROUPS, 0.0).unwrap();
            fs::write(&path, change(fs::read(&path).unwrap())).unwrap();
            Model::open(folder.path()).err().unwrap().to_string()
        };
        let setting = |name: &'static str, value: serde_json::Value| {
            refusal(CONFIG, &|bytes| {
                let mut config: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
                config[name] = value.clone();
                config.to_string().into()
            })
        };
        assert!(refusal(WEIGHTS, &|all| all[..all.len() - 1].into()).contains("does not hold all"));
        assert!(refusal(WEIGHTS, &|_| b"version https://git-lfs".into()).contains("is not a safe"));
        assert!(refusal(VOCABULARY, &|_| Vec::new()).contains("has no [CLS]"));
        assert!(setting("model_type", "mpnet".into()).contains("not that of a BERT"));
        assert!(setting("num_attention_heads", 0.into()).contains("do not fit"));
        assert!(setting("vocab_size", u64::MAX.into()).contains("has no embeddings.word"));
    }
}

//! A model of a few words, for tests.

use std::{fs, io, path::Path};

use serde_json::{Map, json};

use crate::{encoder::CONFIG, tokens::VOCABULARY, weights::WEIGHTS};

const POSITIONS: usize = 64;

/// The words of a group mean the same, and any other word nothing. With no `noise`, the one layer
/// changes nothing.
pub fn write_model(folder: &Path, groups: &[&str], noise: f32) -> io::Result<()> {
    let (width, wide) = (2 * groups.len(), 8);
    let (mut words, mut table) = (vec!["[UNK]", "[CLS]", "[SEP]"], vec![0.0; 3 * width]);
    for (at, group) in groups.iter().enumerate() {
        for word in group.split(' ') {
            let mut row = vec![0.0; width];
            (row[2 * at], row[2 * at + 1]) = (1.0, -1.0);
            words.push(word);
            table.append(&mut row);
        }
    }
    let (mut header, mut data) = (Map::new(), Vec::<u8>::new());
    let mut put = |name: String, shape: &[usize], values: Option<&[f32]>| {
        let start = data.len();
        for at in 0..shape.iter().product() {
            let scattered = noise * ((start + at * at) as f32).sin();
            data.extend(values.map_or(scattered, |values| values[at]).to_le_bytes());
        }
        let offsets = [start, data.len()];
        header.insert(name, json!({ "dtype": "F32", "shape": shape, "data_offsets": offsets }));
    };
    put("embeddings.word_embeddings.weight".into(), &[words.len(), width], Some(&table));
    put("embeddings.position_embeddings.weight".into(), &[POSITIONS, width], None);
    put("embeddings.token_type_embeddings.weight".into(), &[1, width], None);
    for name in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        put(format!("{name}.LayerNorm.weight"), &[width], Some(&vec![1.0; width]));
        put(format!("{name}.LayerNorm.bias"), &[width], None);
    }
    for (name, shape) in [
        ("attention.self.query", [width, width]),
        ("attention.self.key", [width, width]),
        ("attention.self.value", [width, width]),
        ("attention.output.dense", [width, width]),
        ("intermediate.dense", [wide, width]),
        ("output.dense", [width, wide]),
    ] {
        put(format!("encoder.layer.0.{name}.weight"), &shape, None);
        put(format!("encoder.layer.0.{name}.bias"), &shape[..1], None);
    }
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": width, "intermediate_size": wide,
        "layer_norm_eps": 1e-12, "max_position_embeddings": POSITIONS, "num_attention_heads": 2,
        "num_hidden_layers": 1, "type_vocab_size": 1, "vocab_size": words.len(),
    });
    let header = serde_json::to_vec(&header)?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join(CONFIG), config.to_string())?;
    fs::write(folder.join(VOCABULARY), words.join("\n"))?;
    fs::write(
        folder.join(WEIGHTS),
        [&(header.len() as u64).to_le_bytes(), &*header, &data].concat(),
    )
}

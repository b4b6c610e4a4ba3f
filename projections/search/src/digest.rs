//! One hash of all that a search can read, whatever the segments are.

use gate_schema::Hash;
use tantivy::{
    DocSet, Result, TERMINATED, postings::Postings,
    schema::IndexRecordOption::WithFreqsAndPositions,
};

use crate::{
    SearchIndex,
    document::{HEAD, INDEXED, OUTLINE},
};

pub fn of(index: &SearchIndex) -> Result<Hash> {
    let (mut files, mut positions) = (Vec::new(), Vec::new());
    for (first, segment) in index.segments() {
        // Terms come in order, so each file's hash is the same in any segment.
        let mut hashes = vec![0_u64; segment.max_doc() as usize];
        for field in INDEXED {
            let terms = segment.inverted_index(field)?;
            let mut stream = terms.terms().stream()?;
            while stream.advance() {
                let term = stream.key().iter().map(|&byte| byte.into());
                let term = term.fold(field.field_id().into(), mix);
                let mut postings =
                    terms.read_postings_from_terminfo(stream.value(), WithFreqsAndPositions)?;
                while postings.doc() != TERMINATED {
                    postings.positions(&mut positions);
                    let hash = &mut hashes[postings.doc() as usize];
                    *hash = positions.iter().map(|&at| at.into()).fold(mix(*hash, term), mix);
                    postings.advance();
                }
            }
        }
        for (file, terms) in index.slots()[first..].iter().zip(hashes) {
            let Some(file) = file else { continue };
            let stored = index.stored(file)?;
            let numbers = [terms, file.label.0, file.text_terms.into(), file.symbol_terms.into()];
            let numbers = numbers.map(u64::to_le_bytes).concat();
            files.push(Hash::of(&[&numbers, stored.bytes(HEAD), stored.bytes(OUTLINE)].concat()).0);
        }
    }
    files.sort_unstable();
    Ok(Hash::of(files.as_flattened()))
}

/// Not cryptographic: a digest detects accidents, and a large index has millions of positions.
fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x0100_0000_01b3)
}

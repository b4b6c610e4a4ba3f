//! Durable commands a second.

use gate_benches::{Outcome, Row, Target, Unit, medians};

use crate::{
    Options,
    bare::Bare,
    store::{Store, WRITERS},
};

const ALONE: usize = 2000;
const EACH_OF_MANY: usize = 250;

pub fn rows(options: &Options) -> Outcome<Vec<Row>> {
    let bare = Bare::new(&options.folder)?;
    let (mut quiet, mut busy) = (Store::new(&options.folder)?, Store::new(&options.folder)?);
    // A write-ahead log is slower until it has grown to its full size.
    bare.rate(ALONE)?;
    quiet.rate(1, ALONE)?;
    busy.rate(WRITERS, EACH_OF_MANY)?;
    let [baseline, one, many] = medians(
        options.rounds,
        [&mut || bare.rate(ALONE), &mut || quiet.rate(1, ALONE), &mut || {
            busy.rate(WRITERS, EACH_OF_MANY)
        }],
    )?;
    let row = |writers: &str, gate, times| Row {
        what: format!("Durable commands, {writers}"),
        unit: Unit::PerSecond,
        gate,
        baseline: Some(("bare SQLite", baseline)),
        target: Target::AtLeast(times),
    };
    Ok(vec![row("one writer", one, 0.6), row(&format!("{WRITERS} writers"), many, 4.0)])
}

//! What a long log costs: to verify, to rebuild from, to open and to add to.

use std::{ops::ControlFlow, path::Path, process::Command};

use gate_app::{DataDir, Engine};
use gate_benches::{Outcome, Row, Target, Unit, medians, peak_memory, percentile, time};

use crate::{Options, bare, store::Store};

/// The argument with which this program runs itself, so that a rebuild's memory is measured alone.
pub const REBUILD: &str = "__rebuild";
const FEW_EVENTS: u64 = 1000;
const COMMANDS: usize = 300;
const OPENINGS: usize = 21;

pub fn rows(options: &Options) -> Outcome<Vec<Row>> {
    eprintln!("Recording {} events...", options.events);
    let mut long = Store::with_events(&options.folder, options.events)?;
    let mut rows = reading(options, &long)?;
    rows.extend(growth(options, &mut long)?);
    Ok(rows)
}

fn reading(options: &Options, store: &Store) -> Outcome<Vec<Row>> {
    let (engine, events) = (&store.engine, options.events);
    let database = engine.data().database();
    let digests = || engine.log().read(|snapshot| snapshot.digests());
    let (live, mut memory) = (digests()?, f64::NAN);
    let [scan, blob_scan, verify, rebuild] = medians(
        options.rounds,
        [
            &mut || bare::scan(&database, "events", "payload"),
            &mut || bare::scan(&database, "blobs", "content"),
            &mut || Ok(time(|| verify(engine))?.as_secs_f64()),
            &mut || {
                let (seconds, peak) = rebuild(engine.data())?;
                memory = memory.max(peak);
                Ok(seconds)
            },
        ],
    )?;
    if digests()? != live {
        return Err("the rebuilt read models differ from the live ones".into());
    }
    let row = |what: String, gate, baseline, target| Row {
        what,
        unit: Unit::Seconds,
        gate,
        baseline: Some(baseline),
        target,
    };
    let (payloads, all) = (("scan of payloads", scan), ("scan of both", scan + blob_scan));
    Ok(vec![
        row(
            format!("Verify {events} events and their blobs"),
            verify,
            payloads,
            Target::AtMost(8.0),
        ),
        row("The same, beside a scan of the blobs too".into(), verify, all, Target::None),
        row("Rebuild the inline projections".into(), rebuild, payloads, Target::AtMost(40.0)),
        Row {
            what: "Peak memory of that rebuild".into(),
            unit: Unit::Mebibytes,
            gate: memory,
            baseline: None,
            target: Target::AtMost(200.0),
        },
    ])
}

fn growth(options: &Options, long: &mut Store) -> Outcome<Vec<Row>> {
    // Commands lengthen a log, so each round has a short one of its own.
    let short = || Store::with_events(&options.folder, FEW_EVENTS);
    let command = |store: &mut Store| Ok(store.rate(1, COMMANDS)?.recip());
    let commands =
        medians(options.rounds, [&mut || command(&mut short()?), &mut || command(long)])?;
    let short = short()?;
    let openings = medians(options.rounds, [&mut || open(&short), &mut || open(long)])?;
    let row = |what, [few, many]: [f64; 2]| Row {
        what: format!("{what} at {} events", options.events),
        unit: Unit::Seconds,
        gate: many,
        baseline: Some(("at 1000", few)),
        target: Target::AtMost(1.5),
    };
    Ok(vec![row("A command", commands), row("Opening the store", openings)])
}

fn open(store: &Store) -> Outcome<f64> {
    let once = |_| time(|| Engine::open(store.engine.data(), |_| {})).map(|it| it.as_secs_f64());
    Ok(percentile((0..OPENINGS).map(once).collect::<Result<_, _>>()?, 50))
}

fn verify(engine: &Engine) -> Outcome {
    match engine.log().verify(|_| {})?.faults.first() {
        Some(fault) => Err(format!("the log does not verify: {fault}").into()),
        None => Ok(()),
    }
}

/// Seconds, and MiB.
fn rebuild(data: &DataDir) -> Outcome<(f64, f64)> {
    let output = Command::new(std::env::current_exe()?).arg(REBUILD).arg(data.root()).output()?;
    let printed = String::from_utf8(output.stdout)?;
    let failure = || format!("the rebuild failed: {}", String::from_utf8_lossy(&output.stderr));
    let (seconds, memory) = printed.trim().split_once(' ').ok_or_else(failure)?;
    Ok((seconds.parse()?, memory.parse()?))
}

pub fn rebuild_alone(data: &Path) -> Outcome {
    let engine = Engine::open(&DataDir::at(data)?, |_| {})?;
    let took = time(|| engine.log().rebuild(&[], |_| ControlFlow::Continue(())))?;
    println!("{} {}", took.as_secs_f64(), peak_memory(std::process::id()));
    Ok(())
}

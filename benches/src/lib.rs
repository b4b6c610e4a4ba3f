//! What every benchmark shares: timing beside a baseline, and the table that reports it.

use std::{
    fmt,
    time::{Duration, Instant},
};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn time<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
    let began = Instant::now();
    let made = work()?;
    let took = began.elapsed();
    drop(made);
    Ok(took)
}

/// The median of each contender's figures. They take turns, so that all meet the same noise.
pub fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Outcome<f64>; N],
) -> Outcome<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, own) in contenders.iter_mut().zip(&mut samples) {
            own.push(contender()?);
        }
    }
    Ok(samples.map(|own| percentile(own, 50)))
}

/// By nearest rank.
pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    let rank = (samples.len() * percent).div_ceil(100);
    samples.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

/// The most memory that a process has held so far, in MiB. Only Linux tells; elsewhere it is NaN.
pub fn peak_memory(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<f64>().ok());
    kib.map_or(f64::NAN, |kib| kib / 1024.0)
}

#[derive(Clone, Copy)]
pub enum Unit {
    PerSecond,
    Seconds,
    Mebibytes,
    Times,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// The row only explains another.
    None,
}

pub struct Row {
    pub what: String,
    pub unit: Unit,
    pub gate: f64,
    /// Its name and its figure. With one, the target is for the ratio to it.
    pub baseline: Option<(&'static str, f64)>,
    pub target: Target,
}

impl Row {
    pub const HEADER: &str = "| What | Gate | Baseline | Ratio | Target | Verdict |\n\
                              |---|---|---|---|---|---|";
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "| {} | {} | ", self.what, self.unit.show(self.gate))?;
        let (judged, unit) = match self.baseline {
            Some((name, figure)) => {
                let ratio = self.gate / figure;
                write!(f, "{name}: {} | {} | ", self.unit.show(figure), Unit::Times.show(ratio))?;
                (ratio, Unit::Times)
            }
            None => f.write_str("| | ").map(|()| (self.gate, self.unit))?,
        };
        let (bound, limit, met) = match self.target {
            Target::AtLeast(limit) => ("at least", limit, judged >= limit),
            Target::AtMost(limit) => ("at most", limit, judged <= limit),
            Target::None => return f.write_str("| |"),
        };
        let verdict = match met {
            true => "met",
            false if judged.is_nan() => "not measured",
            false => "**missed**",
        };
        write!(f, "{bound} {} | {verdict} |", unit.show(limit))
    }
}

impl Unit {
    fn show(self, figure: f64) -> String {
        match self {
            _ if figure.is_nan() => "none".into(),
            Self::PerSecond => format!("{figure:.0}/s"),
            Self::Seconds if figure < 1e-3 => format!("{:.0} µs", figure * 1e6),
            Self::Seconds if figure < 1.0 => format!("{:.1} ms", figure * 1e3),
            Self::Seconds => format!("{figure:.2} s"),
            Self::Mebibytes => format!("{figure:.0} MiB"),
            Self::Times if figure < 0.1 => format!("1/{:.0}", figure.recip()),
            Self::Times => format!("{figure:.2}×"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_judged_by_its_ratio_if_it_has_a_baseline() {
        let row = |gate, baseline, target| {
            Row { what: "x".into(), unit: Unit::Seconds, gate, baseline, target }.to_string()
        };
        assert_eq!(
            row(3.0, Some(("scan", 0.5)), Target::AtMost(4.0)),
            "| x | 3.00 s | scan: 500.0 ms | 6.00× | at most 4.00× | **missed** |"
        );
        assert_eq!(
            row(3.0, None, Target::AtMost(4.0)),
            "| x | 3.00 s | | | at most 4.00 s | met |"
        );
        assert!(row(f64::NAN, None, Target::AtLeast(1.0)).ends_with("| not measured |"));
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let hundred: Vec<_> = (1..=100).rev().map(f64::from).collect();
        assert_eq!(percentile(hundred, 99), 99.0);
        assert_eq!(percentile(vec![9.0, 1.0, 5.0], 50), 5.0);
    }
}

//! Times and places in the log, as people type them.

use gate_log::Until;
use gate_schema::Timestamp;
use jiff::{Span, ZonedDateTime, civil::DateTime};

const FORMS: &str = "2026-03-01T09:30:00Z, a local 2026-03-01 09:30, or an age such as 2h";

pub fn time(text: &str) -> Result<Timestamp, String> {
    time_at(text.trim(), &ZonedDateTime::now())
        .ok_or_else(|| format!("expected a time like {FORMS}"))
}

pub fn until(text: &str) -> Result<Until, String> {
    let sequence = text.trim().parse().map(Until::Sequence);
    sequence.or_else(|_| time(text).map(Until::Time).map_err(|why| format!("{why}, or a sequence")))
}

fn time_at(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = || text.parse::<DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok();
    let age = || now.checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let relative = || Some(Timestamp(local().or_else(age)?.timestamp().as_millisecond()));
    text.parse().ok().or_else(relative)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_absolute_local_or_an_age() {
        let now = "2026-03-02T12:00+02:00[+02:00]".parse().unwrap();
        let read = |text| time_at(text, &now).map(|time| time.to_string());
        assert_eq!(read("2026-03-01T09:30:00Z").unwrap(), "2026-03-01T09:30:00.000Z");
        assert_eq!(read("2026-03-01 09:30").unwrap(), "2026-03-01T07:30:00.000Z");
        assert_eq!(read("2026-03-01").unwrap(), "2026-02-28T22:00:00.000Z");
        assert_eq!(read("90m").unwrap(), "2026-03-02T08:30:00.000Z");
        assert_eq!(read("1 day ago").unwrap(), "2026-03-01T10:00:00.000Z");
        assert_eq!(read("01/03/2026"), None);
    }
}

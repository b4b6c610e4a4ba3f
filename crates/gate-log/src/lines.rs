//! The lines of an exported chain.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek},
    path::Path,
};

use gate_log_core::{REDACTION, decode};

use crate::{
    error::{LogError, Result},
    export::Line,
    limits,
    redaction::Declared,
};

pub struct Lines<'a> {
    pub path: &'a Path,
    pub input: BufReader<File>,
    number: u64,
}

impl<'a> Lines<'a> {
    pub fn from_start(path: &'a Path, input: BufReader<File>) -> Result<Self> {
        let mut lines = Self { path, input, number: 0 };
        lines.rewind()?;
        Ok(lines)
    }

    /// The next line that is not blank.
    pub fn next(&mut self) -> Result<Option<Line>> {
        let Some(json) = self.next_text()? else { return Ok(None) };
        serde_json::from_slice(&json).map(Some).map_err(|error| self.bad_json(&error))
    }

    fn next_text(&mut self) -> Result<Option<Vec<u8>>> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        loop {
            self.number += 1;
            let mut bytes = Vec::new();
            let mut bounded = (&mut self.input).take(limits::LINE_BYTES as u64 + 1);
            match bounded.read_until(b'\n', &mut bytes).map_err(LogError::io(self.path))? {
                0 => return Ok(None),
                1..=limits::LINE_BYTES => {}
                _ => return Err(self.fault(format!("it is over {} bytes", limits::LINE_BYTES))),
            }
            if bytes.starts_with(BOM) {
                bytes.drain(..BOM.len());
            }
            bytes.truncate(bytes.trim_ascii_end().len());
            if !bytes.is_empty() {
                return Ok(Some(bytes));
            }
        }
    }

    /// Reads on to the end, since a redaction comes after what it masks, and goes back to after the
    /// header. Any fault is left for the reading that verifies, which also checks these events.
    pub fn redactions_ahead(&mut self) -> Result<Declared> {
        let mut declared = Declared::default();
        while let Ok(Some(json)) = self.next_text() {
            // Most lines need no parsing, but an escape could hide the type's name.
            let may_be_one = |text: &str| text.contains(REDACTION.name) || text.contains("\\u");
            if str::from_utf8(&json).is_ok_and(may_be_one)
                && let Ok(Line::Event(line)) = serde_json::from_slice(&json)
                && let Ok(record) = line.into_record()
                && record.kind == REDACTION.name
            {
                for replacement in decode::<Vec<_>>(&record.payload).unwrap_or_default() {
                    declared.add(record.sequence, replacement);
                }
            }
        }
        self.rewind()?;
        self.next_text()?;
        Ok(declared)
    }

    fn rewind(&mut self) -> Result<()> {
        self.number = 0;
        self.input.rewind().map_err(LogError::io(self.path))
    }

    fn bad_json(&self, error: &serde_json::Error) -> LogError {
        if error.is_eof() {
            return self.fault("the line ends early, so the file was cut short");
        }
        // The parser saw this line alone, and may quote any amount of it.
        let what = error.to_string().replace(" at line 1 column ", " at column ");
        self.fault(what.chars().filter(|char| !char.is_control()).take(300).collect::<String>())
    }

    pub fn fault(&self, what: impl Into<String>) -> LogError {
        LogError::BadExport { path: self.path.to_owned(), line: self.number, what: what.into() }
    }
}

//! Aligned columns.

use super::Line;

/// A wider cell pushes the rest of its own row along, and no other.
const WIDEST: usize = 72;

/// Pads each column to its widest cell. A row's last cell widens nothing.
pub fn table(indent: &str, rows: impl IntoIterator<Item = Vec<Line>>) -> Vec<Line> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &mut rows {
        while row.pop_if(|cell| cell.width() == 0).is_some() {}
        for (width, cell) in widths.iter_mut().zip(row.iter().rev().skip(1).rev()) {
            *width = cell.width().min(WIDEST).max(*width);
        }
    }
    let join = |row: Vec<Line>| {
        let (mut line, mut gap) = (Line::default(), indent.to_owned());
        for (cell, width) in
            row.into_iter().zip(&widths).filter(|(cell, width)| **width + cell.width() > 0)
        {
            let padding = " ".repeat(width.saturating_sub(cell.width()) + 2);
            line = line.then(std::mem::replace(&mut gap, padding)).then(cell);
        }
        line
    };
    rows.into_iter().map(join).collect()
}

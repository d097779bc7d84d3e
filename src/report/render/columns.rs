//! Tables that line up, and fit the screen.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::terminal::Styled;
use crate::screen::Screen;

/// Before each column.
const GAP: usize = 2;
/// A first cell that is wider gets a line of its own, and widens no column.
const WIDEST_LABEL: usize = 40;
/// With less room than this beside its cells, a note goes under them.
const NARROWEST_NOTE: usize = 24;
/// Starts each line that a program printed, so that none can pass for relproof's own words.
const QUOTE_MARK: &str = "| ";

/// Cells that line up with those of other rows, and perhaps a note that wraps after them.
pub struct Row {
    cells: Vec<Styled>,
    note: Styled,
    /// Put before each line of the note.
    mark: &'static str,
}

impl Row {
    pub fn new(cells: Vec<Styled>, note: &str) -> Self {
        Self {
            cells,
            note: Styled::plain(note),
            mark: "",
        }
    }

    pub fn labelled(label: &str, note: &str) -> Self {
        Self::new(vec![Styled::heading(label)], note)
    }

    pub fn quoted(line: &str) -> Self {
        Self {
            mark: QUOTE_MARK,
            ..Self::labelled("", line)
        }
    }
}

/// The rows all have the same number of cells. Columns that do not fit side by side go in further
/// tables, each with the first column again.
pub fn table(rows: &[Row], screen: Screen) -> String {
    let widths = column_widths(rows, screen);
    let bands = bands(&widths, screen);
    let mut parts = Vec::new();
    for band in &bands {
        let has_notes = bands.last() == Some(band);
        let mut part = String::new();
        for row in rows {
            let mut lines = Lines::new(screen);
            lines.add_cells(row, &widths, band.clone());
            if has_notes {
                lines.add_note(row);
            }
            part += &lines.finish();
        }
        parts.push(part);
    }
    parts.join("\n")
}

fn column_widths(rows: &[Row], screen: Screen) -> Vec<usize> {
    let widest_label = WIDEST_LABEL.min(screen.columns() / 2);
    let mut widths = vec![0; rows.first().map_or(0, |row| row.cells.len())];
    for row in rows {
        for (column, (cell, width)) in row.cells.iter().zip(&mut widths).enumerate() {
            if column > 0 || cell.width() <= widest_label {
                *width = cell.width().max(*width);
            }
        }
    }
    widths
}

/// The columns after the first, in runs that each fit beside it.
fn bands(widths: &[usize], screen: Screen) -> Vec<Range<usize>> {
    let Some(first) = widths.first() else {
        return Vec::new();
    };
    let mut bands = Vec::new();
    let mut band = 1..1;
    let mut used = GAP + first;
    for width in &widths[1..] {
        if used + GAP + width > screen.columns() && !band.is_empty() {
            bands.push(band.clone());
            band.start = band.end;
            used = GAP + first;
        }
        used += GAP + width;
        band.end += 1;
    }
    bands.push(band);
    bands
}

/// The lines of one row, as they are written.
struct Lines {
    screen: Screen,
    text: String,
    /// How much of the last line is taken.
    used: usize,
    /// Where the next cell or the note belongs.
    next: usize,
}

impl Lines {
    fn new(screen: Screen) -> Self {
        Self {
            screen,
            text: String::new(),
            used: 0,
            next: GAP,
        }
    }

    /// Starts a new line if this one is already past `column`.
    fn put(&mut self, column: usize, text: &Styled) {
        if text.width() == 0 {
            return;
        }
        if self.used > 0 && self.used + GAP > column {
            self.text.push('\n');
            self.used = 0;
        }
        self.text += &format!("{}{text}", " ".repeat(column - self.used));
        self.used = column + text.width();
    }

    fn add_cells(&mut self, row: &Row, widths: &[usize], band: Range<usize>) {
        for piece in row.cells[0].wrapped(self.screen, GAP) {
            self.put(GAP, &piece);
        }
        self.next += widths[0] + GAP;
        for (cell, width) in row.cells[band.clone()].iter().zip(&widths[band]) {
            self.put(self.next, cell);
            self.next += width + GAP;
        }
    }

    fn add_note(&mut self, row: &Row) {
        let columns = self.screen.columns();
        let room = columns.saturating_sub(self.next);
        let fits_beside = room >= NARROWEST_NOTE.min(row.note.width());
        let column = if fits_beside { self.next } else { 2 * GAP };
        for piece in row.note.wrapped(self.screen, column + row.mark.width()) {
            let piece = piece.after(row.mark);
            // A long word moves left rather than be broken by the terminal.
            let last_that_fits = columns.saturating_sub(piece.width());
            self.put(column.min(last_that_fits.max(GAP)), &piece);
        }
    }

    fn finish(self) -> String {
        self.text + "\n"
    }
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use proptest::prelude::*;

    use super::*;

    fn shown(rows: &[Row], columns: usize) -> String {
        strip_str(&table(rows, Screen::Terminal { columns })).to_string()
    }

    fn cells(texts: &[&str]) -> Vec<Styled> {
        texts.iter().map(|text| Styled::plain(text)).collect()
    }

    #[test]
    fn columns_line_up_by_the_width_that_a_terminal_gives_them() {
        let rows = ["程序", "e\u{301}", "abc"].map(|name| Row::labelled(name, "x"));
        assert_eq!(shown(&rows, 80), "  程序  x\n  e\u{301}     x\n  abc   x\n");
    }

    #[test]
    fn columns_that_do_not_fit_go_in_a_second_table_with_the_same_names() {
        let rows = [["", "amd64", "arm64"], ["start", "ok", "FAIL"]];
        let rows = rows.map(|row| Row::new(cells(&row), ""));
        assert_eq!(
            shown(&rows, 18),
            "         amd64\n  start  ok\n\n         arm64\n  start  FAIL\n"
        );
    }

    #[test]
    fn every_line_of_a_quotation_is_marked() {
        let rows = [Row::quoted("one two three four five six seven")];
        assert_eq!(
            shown(&rows, 30),
            "    | one two three four five\n    | six seven\n"
        );
    }

    proptest! {
        #[test]
        fn every_word_is_shown_whole_within_eighty_columns(
            rows in prop::collection::vec(
                ("([a-z]{1,60} ){0,2}", ["[a-z]{0,12}"; 9], "([a-z]{1,78} ){0,6}"),
                1..5,
            ),
        ) {
            let row = |(label, marks, note): &(String, [String; 9], String)| {
                let texts = [label].into_iter().chain(marks);
                Row::new(texts.map(|text| Styled::plain(text.trim())).collect(), note.trim())
            };
            let shown = shown(&rows.iter().map(row).collect::<Vec<_>>(), 80);
            prop_assert!(shown.lines().all(|line| line.len() <= 80), "{shown}");
            let words: Vec<&str> = shown.split_whitespace().collect();
            for (label, marks, note) in &rows {
                let given = format!("{label} {} {note}", marks.join(" "));
                prop_assert!(given.split_whitespace().all(|word| words.contains(&word)));
            }
        }
    }
}

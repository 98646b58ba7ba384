use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{ContentArrangement, Table};
use serde_json::Value;

use super::{Grid, terminal, text};

/// Each list in the output as a table, and each other member on a line.
pub fn output(output: &Value) -> String {
    let section = |name: &str, value: &Value| match value {
        Value::Array(list) if list.is_empty() => format!("{}: none\n", terminal::line(name)),
        Value::Array(list) => {
            let grid = Grid::new(name, list);
            let rows = grid.rows.into_iter().map(|row| row.into_iter().map(text).collect());
            table(&grid.columns, rows)
        }
        other => format!("{}: {}\n", terminal::line(name), text(other)),
    };
    match output {
        Value::Object(members) => {
            members.iter().map(|(name, value)| section(name, value)).collect()
        }
        other => section("output", other),
    }
}

/// It wraps to the width of a terminal.
pub fn table(columns: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(columns.iter().map(|name| terminal::line(name)));
    for row in rows {
        table.add_row(row.iter().map(|cell| terminal::line(cell)));
    }
    format!("{table}\n")
}

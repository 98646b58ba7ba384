use serde_json::Value;

use super::{Grid, plain, terminal};

/// The output's list, a row for each item. Of several lists it takes the last, since recipes put
/// summaries first; with none, the output is one row.
pub fn output(output: &Value) -> String {
    let members = output.as_object().into_iter().flatten();
    let list = members.rev().find_map(|(name, value)| Some((name.as_str(), value.as_array()?)));
    let grid = match (output, list) {
        (Value::Array(list), _) => Grid::new("output", list),
        (_, Some((name, list))) => Grid::new(name, list),
        (_, None) => Grid::new("output", std::slice::from_ref(output)),
    };
    if grid.columns.is_empty() {
        return String::new();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = grid.columns.iter().map(|name| as_text(name)).collect();
    let rows = grid.rows.iter().map(|row| row.iter().map(|value| cell(value)).collect::<Vec<_>>());
    for record in std::iter::once(header).chain(rows) {
        writer.write_record(record).expect("rows have one length, and memory takes any write");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn cell(value: &Value) -> String {
    if value.is_number() { plain(value) } else { as_text(&plain(value)) }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let safe = terminal::escape(&text.replace("\r\n", "\n"));
    if is_formula { format!("'{safe}") } else { safe }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn formulas_become_text_and_negative_numbers_stay_numbers() {
        let rows = json!({"total": 2, "rows": [{"a": "=1+1", "=b": -3}, {"a": " @x", "c": [1]}]});
        assert_eq!(output(&rows), "a,'=b,c\n'=1+1,-3,\n' @x,,[1]\n");
    }

    #[test]
    fn an_output_without_a_list_is_one_row() {
        assert_eq!(output(&json!({"name": "a,b", "age": null})), "name,age\n\"a,b\",\n");
        assert_eq!(output(&json!(["x", "y"])), "output\nx\ny\n");
        assert_eq!(output(&json!({"items": []})), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_text_stays_in_its_cell_and_is_inert(text in "[=+@,\"\r\n\t \u{1b}\u{9b}\u{202e}aä-]{0,8}") {
            let written = output(&json!([{"text": text, "after": 1}]));
            let records: Vec<_> = csv::Reader::from_reader(written.as_bytes()).into_records().collect();
            prop_assert_eq!(records.len(), 1);
            let record = records[0].as_ref().unwrap();
            prop_assert_eq!(&record[1], "1");
            prop_assert!(!record[0].trim_start().starts_with(['=', '+', '-', '@']));
            let acts_on_terminals = ['\r', '\u{1b}', '\u{9b}', '\u{202e}'];
            prop_assert!(!written.contains(acts_on_terminals));
        }
    }
}

//! Writes a recipe as a person lays one out: what fits on a line stays on one.

use serde_json::Value;

const WIDTH: usize = 110;

pub(crate) fn write(recipe: &Value) -> String {
    let mut text = String::new();
    open(recipe, 0, &mut text);
    text + "\n"
}

fn open(value: &Value, depth: usize, text: &mut String) {
    let (members, [start, end]): (Vec<(String, &Value)>, _) = match value {
        Value::Object(members) => {
            (members.iter().map(|(name, it)| (key(name), it)).collect(), ['{', '}'])
        }
        Value::Array(elements) => {
            (elements.iter().map(|it| (String::new(), it)).collect(), ['[', ']'])
        }
        _ => return *text += &value.to_string(),
    };
    text.push(start);
    for (at, (key, member)) in members.iter().enumerate() {
        let head = format!("{}\n{}{key}", if at == 0 { "" } else { "," }, "  ".repeat(depth + 1));
        let line = on_a_line(member);
        *text += &head;
        if head.len() + line.len() <= WIDTH || line.len() <= 2 {
            *text += &line
        } else {
            open(member, depth + 1, text)
        }
    }
    *text += &format!("\n{}{end}", "  ".repeat(depth));
}

fn on_a_line(value: &Value) -> String {
    match value {
        Value::Object(members) if !members.is_empty() => {
            let members: Vec<String> =
                members.iter().map(|(name, it)| key(name) + &on_a_line(it)).collect();
            format!("{{ {} }}", members.join(", "))
        }
        Value::Array(elements) => {
            format!("[{}]", elements.iter().map(on_a_line).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn key(name: &str) -> String {
    format!("{}: ", Value::from(name))
}

mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use wield_engine::cut::to_fit;

fn cut(mut value: Value, most_bytes: usize) -> (Value, Value) {
    let omitted = to_fit(&mut value, most_bytes);
    assert!(value.to_string().len() <= most_bytes, "{value}");
    (value, json!(omitted))
}

fn rows(count: usize) -> Value {
    (0..count).map(|n| json!({"n": n, "tags": ["a", "ü"]})).collect()
}

#[test]
fn what_fits_stays_whole() {
    let value = json!({"items": rows(10)});
    assert_eq!(cut(value.clone(), value.to_string().len()), (value, json!([])));
}

#[test]
fn a_list_loses_whole_items_from_its_end_and_small_members_stay() {
    let (value, omitted) = cut(json!({"items": rows(1000), "total": 1000, "few": rows(2)}), 4096);
    assert_eq!(value, json!({"items": rows(147), "total": 1000, "few": rows(2)}));
    assert_eq!(
        omitted,
        json!([{"path": "output.items", "unit": "items", "kept": 147, "left_out": 853}])
    );
}

#[test]
fn large_lists_share_the_room() {
    let (value, omitted) = cut(json!({"a": rows(1000), "b": {"c": rows(500)}}), 4096);
    assert_eq!((&value["a"][70]["n"], &value["b"]["c"][70]["n"]), (&json!(70), &json!(70)));
    assert_eq!(
        (&omitted[0]["path"], &omitted[1]["path"]),
        (&json!("output.a"), &json!("output.b.c"))
    );
}

#[test]
fn only_what_is_too_large_by_itself_is_cut_inside() {
    let (value, omitted) = cut(json!([{"title": "a", "text": "🍅\n".repeat(5000)}, 1]), 2048);
    assert_eq!(value[0]["title"], "a");
    assert_eq!(
        omitted,
        json!([
            {"path": "output", "unit": "items", "kept": 1, "left_out": 1},
            {"path": "output[0].text", "unit": "characters", "kept": 674, "left_out": 9326},
        ])
    );
    let mut lists: Value = (0..40).map(|n| (format!("list{n}"), rows(200))).collect();
    lists["total"] = 7.into();
    assert_eq!(cut(lists, 32 << 10).0["total"], 7);
    let by_name: Value = (0..1000).map(|n| (n.to_string(), rows(1))).collect();
    let (value, omitted) = cut(by_name, 2048);
    assert!(omitted[0]["unit"] == "members" && value["50"] == rows(1));
}

fn is_start_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Array(part), Value::Array(whole)) if part.len() == 1 => {
            is_start_of(&part[0], &whole[0])
        }
        (Value::Array(part), Value::Array(whole)) => whole.starts_with(part),
        (Value::Object(part), _) => part.iter().all(|(name, one)| is_start_of(one, &whole[name])),
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        _ => part == whole,
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = ("[a\"ä🍅\n]", 0..900_usize).prop_map(|(letter, count)| letter.repeat(count).into());
    prop_oneof![text, any::<i64>().prop_map(Value::from)].prop_recursive(4, 60, 8, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::vec(("[a-z]{1,9}", inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(support::common::seeded())]

    #[test]
    fn any_result_comes_to_fit_and_says_so(whole in any_value(), most_bytes in 1024..8192_usize) {
        let (part, omitted) = cut(whole.clone(), most_bytes);
        prop_assert!(is_start_of(&part, &whole));
        prop_assert_eq!(part == whole, omitted == json!([]));
    }
}

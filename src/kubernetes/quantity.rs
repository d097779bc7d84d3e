//! An amount such as `500m` or `1Gi`.

use serde_json::Value;

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

/// In billionths, so that two spellings of one amount are equal. `None` if it is no quantity.
pub fn amount(quantity: &Value) -> Option<i128> {
    let units = match quantity {
        Value::String(text) => parse(text.trim())?,
        other => other.as_f64()?,
    };
    Some((units * 1e9).round() as i128)
}

fn parse(text: &str) -> Option<f64> {
    let with_suffix = |(suffix, factor): &(&str, f64)| Some((text.strip_suffix(suffix)?, *factor));
    match SUFFIXES.iter().find_map(with_suffix) {
        // Kubernetes reads a suffix alone as nothing of that unit.
        Some(("", _)) => Some(0.0),
        Some((number, _)) if number.contains(char::is_alphabetic) => None,
        Some((number, factor)) => Some(number.parse::<f64>().ok()? * factor),
        None => text.parse().ok().filter(|units: &f64| units.is_finite()),
    }
}

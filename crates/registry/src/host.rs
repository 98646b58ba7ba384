use url::Url;

/// Of a web address or a bare host: in lower case and Punycode, with no port and no last dot.
pub(crate) fn host_of(text: &str) -> Option<String> {
    let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = Url::parse(&url).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    let host = url.host_str()?.trim_matches('.');
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_[]:".contains(c));
    (is_plain && (1..=253).contains(&host.len())).then(|| host.to_owned())
}

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Map, Value};

/// One answer from the site. Hosts never follow a redirect: they hand it over like any other.
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// Decompressed.
    pub body: Vec<u8>,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// As expressions see them, with names in lower case.
    pub(crate) fn header_object(&self) -> Map<String, Value> {
        let headers = self.headers.iter();
        headers.map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().into())).collect()
    }

    pub(crate) fn location(&self) -> Option<&str> {
        self.header("location").filter(|_| matches!(self.status, 301..=303 | 307 | 308))
    }

    /// The error says what the body is instead, and quotes none of it.
    pub(crate) fn json(&self) -> Result<Value, String> {
        let (text, _, _) = self.declared_encoding().unwrap_or(UTF_8).decode(&self.body);
        let parsed = serde_json::from_str(&text).or_else(|_| {
            let mut mended = text.as_bytes().to_vec();
            wield_recipe::json::mend_lone_surrogates(&mut mended);
            serde_json::from_slice(&mended)
        });
        parsed.map_err(|error| match text.trim_start().chars().next() {
            None => "an empty body".to_owned(),
            Some('<') => "a web page or XML".to_owned(),
            Some(_) => format!("unreadable text ({error})"),
        })
    }

    fn declared_encoding(&self) -> Option<&'static Encoding> {
        let mut parameters =
            self.header("content-type")?.split(';').filter_map(|p| p.split_once('='));
        let (_, label) =
            parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
        Encoding::for_label(label.trim().trim_matches('"').as_bytes())
    }
}

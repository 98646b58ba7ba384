//! curl's options, as far as they shape a request.

use base64::prelude::{BASE64_STANDARD, Engine};
use url::form_urlencoded::byte_serialize;

/// Each short option, with its long name.
const SHORT: &str = "A:user-agent b:cookie c:cookie-jar d:data D:dump-header e:referer E:cert \
    f:fail F:form g:globoff G:get H:header i:include I:head J:remote-header-name k:insecure \
    K:config L:location m:max-time N:no-buffer o:output O:remote-name r:range s:silent \
    S:show-error T:upload-file u:user U:proxy-user v:verbose w:write-out x:proxy X:request \
    0:http1.0 4:ipv4 6:ipv6 #:progress-bar";
/// They change nothing that the site sees.
const HARMLESS: &str = "anyauth basic compressed fail fail-with-body globoff http1.0 http1.1 http2 \
    http2-prior-knowledge http3 include insecure ipv4 ipv6 location location-trusted no-buffer \
    no-keepalive no-progress-meter path-as-is progress-bar raw remote-header-name remote-name \
    show-error show-headers silent ssl-no-revoke tlsv1 tlsv1.2 tlsv1.3 verbose";
const HARMLESS_WITH_VALUE: &str = "cacert cert connect-timeout cookie-jar dump-header key \
    limit-rate max-redirs max-time noproxy output proxy proxy-user resolve retry retry-delay \
    write-out";
const WITH_VALUE: &str = "config cookie data data-ascii data-binary data-raw data-urlencode form \
    form-string header json oauth2-bearer range referer request upload-file url url-query user \
    user-agent";

#[derive(Default)]
pub(super) struct Options {
    pub urls: Vec<String>,
    pub method: Option<String>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// What other options imply. A header of the same name wins.
    pub implied_headers: Vec<(&'static str, String)>,
    pub cookies: Vec<String>,
    pub data: Vec<String>,
    pub query: Vec<String>,
    pub form: Vec<(String, String)>,
    pub is_json: bool,
    pub data_goes_in_query: bool,
    pub is_head: bool,
}

/// The error completes "a command that …".
pub(super) fn parse(mut words: impl Iterator<Item = String>) -> Result<Options, String> {
    let mut options = Options::default();
    while let Some(word) = words.next() {
        if let Some(long) = word.strip_prefix("--") {
            let (name, joined) = long.split_once('=').map_or((long, None), |(a, b)| (a, Some(b)));
            options.take(name, || joined.map(str::to_owned).or_else(|| words.next()))?;
        } else if let Some(mut letters) = word.strip_prefix('-').map(str::chars) {
            while let Some(letter) = letters.next() {
                let mut names = SHORT.split(' ').filter_map(|pair| pair.strip_prefix(letter));
                let name = names.find_map(|rest| rest.strip_prefix(':')).unwrap_or_default();
                options.take(name, || {
                    let joined: String = letters.by_ref().collect();
                    if joined.is_empty() { words.next() } else { Some(joined) }
                })?;
            }
        } else {
            options.urls.push(word);
        }
    }
    Ok(options)
}

impl Options {
    fn take(&mut self, name: &str, value: impl FnOnce() -> Option<String>) -> Result<(), String> {
        let is_in = |list: &str| list.split(' ').any(|known| known == name);
        match name {
            "get" => self.data_goes_in_query = true,
            "head" => self.is_head = true,
            _ if is_in(HARMLESS) => {}
            _ if is_in(WITH_VALUE) || is_in(HARMLESS_WITH_VALUE) => {
                let lacks = || format!("ends after --{name}. Copy the whole command again");
                self.set(name, value().ok_or_else(lacks)?)?;
            }
            _ => return Err(unknown(name)),
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        let from_file = || {
            format!(
                "takes --{name} from a file, which Wield does not open. Write its content there"
            )
        };
        match name {
            "config" | "upload-file" => return Err(from_file()),
            "data" | "data-ascii" | "data-binary" | "json" | "header" if value.starts_with('@') => {
                return Err(from_file());
            }
            "cookie" if !value.is_empty() && !value.contains('=') => return Err(from_file()),
            "cookie" => self.cookies.push(value),
            "data" | "data-ascii" | "data-binary" | "data-raw" | "json" => {
                self.is_json |= name == "json";
                self.data.push(value);
            }
            "data-urlencode" => self.data.push(encoded(&value).ok_or_else(from_file)?),
            "url-query" => self.query.push(encoded(&value).ok_or_else(from_file)?),
            "form" | "form-string" => {
                let lacks = || format!("has a --{name} with no `=`. Write it as NAME=VALUE");
                let (field, content) = value.split_once('=').ok_or_else(lacks)?;
                let content = match name {
                    "form" if content.starts_with(['@', '<']) => return Err(from_file()),
                    "form" => form_content(content),
                    _ => content.to_owned(),
                };
                self.form.push((field.to_owned(), content));
            }
            "header" => self.header(&value),
            "request" => self.method = Some(value),
            "url" => self.urls.push(value),
            "user" => {
                self.imply("authorization", format!("Basic {}", BASE64_STANDARD.encode(value)))
            }
            "oauth2-bearer" => self.imply("authorization", format!("Bearer {value}")),
            "range" => self.imply("range", format!("bytes={value}")),
            "referer" => self.imply("referer", value.trim_end_matches(";auto").to_owned()),
            "user-agent" => self.imply("user-agent", value),
            _ => {}
        }
        Ok(())
    }

    pub fn imply(&mut self, name: &'static str, value: String) {
        self.implied_headers.push((name, value));
    }

    /// `Name;` is an empty header, and `Name:` is none.
    fn header(&mut self, line: &str) {
        let (name, value) = match (line.split_once(':'), line.strip_suffix(';')) {
            (Some((name, value)), _) if !value.trim().is_empty() => (name, value.trim()),
            (None, Some(name)) => (name, ""),
            _ => return,
        };
        match name.trim().to_ascii_lowercase() {
            name if name == "cookie" => self.cookies.push(value.to_owned()),
            name if name.is_empty() => {}
            name => self.headers.push((name, value.to_owned())),
        }
    }
}

/// A word that only starts with dashes may be a value, so only a plain name is shown.
fn unknown(name: &str) -> String {
    let is_plain = (1..30).contains(&name.len())
        && name.starts_with(|sign: char| sign.is_ascii_lowercase())
        && name.chars().all(|sign| sign.is_ascii_lowercase() || sign == '-');
    let option = if is_plain { format!("the option --{name}") } else { "an option".to_owned() };
    format!("has {option}, which Wield does not know. Remove it, with its value")
}

/// `None` for `@FILE` and `NAME@FILE`.
fn encoded(value: &str) -> Option<String> {
    let encode = |content: &str| byte_serialize(content.as_bytes()).collect::<String>();
    match value.split_once('=') {
        Some(("", content)) => Some(encode(content)),
        Some((name, content)) => Some(format!("{name}={}", encode(content))),
        None => (!value.contains('@')).then(|| encode(value)),
    }
}

/// Without its `;type=…`, and without the quotes that Postman writes.
fn form_content(content: &str) -> String {
    let content = content.rsplit_once(";type=").map_or(content, |(content, _)| content);
    match content.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => {
            let pieces = quoted.split("\\\\").map(|piece| piece.replace("\\\"", "\""));
            pieces.collect::<Vec<_>>().join("\\")
        }
        None => content.to_owned(),
    }
}

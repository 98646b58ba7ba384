//! Tells by its name whether a value is a secret.

/// How a secret's name ends, in lower case and without punctuation.
const SECRETS: &[&str] = &[
    "accesskey",
    "accesstoken",
    "amzsignature",
    "apikey",
    "apitoken",
    "authkey",
    "authorization",
    "authtoken",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "idtoken",
    "jwt",
    "nonce",
    "passphrase",
    "passwd",
    "password",
    "passwordconfirmation",
    "passwordhash",
    "privatekey",
    "pwd",
    "refreshtoken",
    "secret",
    "secretkey",
    "sessid",
    "sessionid",
    "sessionkey",
    "sessiontoken",
    "sesskey",
];
const CURSORS: &[&str] = &[
    "after", "before", "continu", "cursor", "marker", "next", "page", "pagin", "prev", "resum",
    "scroll", "skip", "sync",
];

pub fn is_secret(name: &str) -> bool {
    let name = folded(name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    // `csrf-param` and `csrfHeader` say where the secret goes.
    let is_csrf =
        (name.contains("csrf") || name.contains("xsrf")) && !ends_in(&["param", "name", "header"]);
    ends_in(SECRETS) || is_csrf || (name.ends_with("token") && !is_cursor(&name))
}

/// A replay needs these to tell one page from the next.
pub fn is_cursor(name: &str) -> bool {
    let name = folded(name);
    CURSORS.iter().any(|word| name.contains(word))
}

/// Wider than [`is_secret`], since a recipe rarely reads a header.
pub fn is_credential_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // Neither `Access-Control-Allow-Credentials` nor a CDN's keys are any.
    !["access-control-", "cache-key", "surrogate-key"].iter().any(|part| name.contains(part))
        && (is_secret(&name)
            || (!is_cursor(&name)
                && name.split(['-', '_']).any(|word| {
                    matches!(
                        word,
                        "auth" | "authentication" | "key" | "session" | "signature" | "token"
                    )
                })))
}

fn folded(name: &str) -> String {
    let name = percent_encoding::percent_decode_str(name).filter(u8::is_ascii_alphabetic);
    name.map(|letter| char::from(letter.to_ascii_lowercase())).collect()
}

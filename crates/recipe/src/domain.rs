//! The public suffix list. It is compiled into 700 KB of code wherever it is called, so only this
//! module calls it.

/// `example.co.uk` for `www.example.co.uk`. `None` for a public suffix itself.
#[inline(never)]
pub fn registrable(host: &str) -> Option<&str> {
    psl::domain_str(host)
}

/// Whether the list has its suffix, unlike that of `printer.local`.
#[inline(never)]
pub fn has_public_suffix(host: &str) -> bool {
    psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known())
}

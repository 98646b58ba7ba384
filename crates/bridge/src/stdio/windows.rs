use super::{Input, Output};

/// Standard input and output, each by way of a thread: a parent's pipes cannot be polled here.
pub fn streams() -> (Input, Output) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

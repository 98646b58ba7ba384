//! Expressions that are valid JMESPath, and hardly ever do what they seem to.

use jpx_core::ast::Ast;

use super::{Expression, children};
use crate::problem::{Fault, quoted};

impl Expression {
    /// `is_of_the_run` tells names such as `params.query`, and `sees_the_run` whether this
    /// expression starts where those are.
    pub(crate) fn doubts(
        &self,
        sees_the_run: bool,
        is_of_the_run: impl Fn(&str, &str) -> bool,
    ) -> Vec<Fault> {
        let (mut found, mut nodes) = (Vec::new(), vec![&self.ast]);
        let is_read_from_root = |names: &[&str]| {
            let starts = |own: &[String]| own.iter().zip(names).all(|(own, name)| own == name);
            sees_the_run && self.references.iter().any(|one| starts(one.names()))
        };
        while let Some(node) = nodes.pop().filter(|_| found.len() < super::MOST_FAULTS) {
            let mut names = Vec::new();
            if !leading_names(node, &mut names) {
                nodes.extend(inner_starts(node).into_iter().rev());
            }
            match (node, &names[..]) {
                (Ast::Subexpr { lhs, .. }, _) if matches!(**lhs, Ast::Not { .. }) => {
                    let cause = "`!a.b` means `(!a).b`, which is always null";
                    found.push(Fault::new("always_null", cause, "Write `!(a.b)`."));
                }
                (Ast::Comparison { rhs, .. }, _) => {
                    let Ast::Field { name, .. } = &**rhs else { continue };
                    found.extend(
                        self.mistaken_literal(name).filter(|_| !is_read_from_root(&[name])),
                    );
                }
                (_, [root, member, ..])
                    if is_of_the_run(root, member) && !is_read_from_root(&names[..2]) =>
                {
                    let fault = out_of_sight(root, member, sees_the_run);
                    found.extend(
                        found
                            .iter()
                            .all(|other: &Fault| other.cause != fault.cause)
                            .then_some(fault),
                    );
                }
                _ => {}
            }
        }
        found
    }

    fn mistaken_literal(&self, name: &str) -> Option<Fault> {
        let fix = match name {
            "true" | "false" | "null" => format!("Write it in backticks: `{name}`."),
            // A name that needs its quotes is likely meant as one.
            _ if !name.contains(['-', '@', ':', '.', '$'])
                && self.source.contains(&format!("\"{name}\"")) =>
            {
                "Put text in 'single quotes'.".to_owned()
            }
            _ => return None,
        };
        let cause = format!("this compares with a member named {}", quoted(name));
        Some(Fault::new("always_null", cause, fix).on_word(name))
    }
}

fn out_of_sight(root: &str, member: &str, sees_the_run: bool) -> Fault {
    let name = quoted(&format!("{root}.{member}"));
    let (place, fix) = if sees_the_run {
        ("a filter or projection", "Name it first, as in `let $q = params.q in list[?id == $q]`.")
    } else {
        ("a reader", "Extract all, and use it in `output.value` or a later step.")
    };
    let cause = format!("in {place}, {name} is a member of the site's data, not the run's own");
    let fix = format!("{fix} If the data has such a member, start with `@.`.");
    Fault::new("always_null", cause, fix).on_word(root)
}

/// Collects the names that `node` starts with, and says whether it is nothing else.
fn leading_names<'a>(node: &'a Ast, names: &mut Vec<&'a str>) -> bool {
    match node {
        Ast::Field { name, .. } => {
            names.push(name);
            true
        }
        Ast::Subexpr { lhs, rhs, .. } => leading_names(lhs, names) && leading_names(rhs, names),
        Ast::Projection { lhs: inner, .. } | Ast::Flatten { node: inner, .. } => {
            leading_names(inner, names);
            false
        }
        _ => false,
    }
}

/// The children, without a path that only goes on from where its left side ended.
fn inner_starts(node: &Ast) -> Vec<&Ast> {
    let mut all = children(node);
    if matches!(node, Ast::Subexpr { .. }) && leading_names(all[1], &mut Vec::new()) {
        all.pop();
    }
    all
}

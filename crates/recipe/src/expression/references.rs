//! Finds what an expression reads, which decides the order of steps.

use indexmap::IndexSet;
use jpx_core::ast::Ast;

use super::children;
use crate::limits;

/// The names that lead from the root to what is read: `steps.search.items` in
/// `steps.search.items[0].title`.
///
/// It is shorter where the expression takes all that lies below: `["steps"]` for `steps.*`, and
/// empty for a root `@`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference(Vec<String>);

/// Longer paths are cut to this, which only makes them take in more.
const MOST_NAMES: usize = 8;

impl Reference {
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// `params`, `steps` and so on. `None` when the whole root is read.
    pub fn root(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The param or step. `None` when all of them are read.
    pub fn member(&self) -> Option<&str> {
        self.0.get(1).map(String::as_str)
    }

    /// Whether one of the two paths lies inside the other.
    pub fn overlaps(&self, other: &[String]) -> bool {
        self.0.iter().zip(other).all(|(own, other)| own == other)
    }

    pub fn reads_step(&self, id: &str) -> bool {
        self.root().is_none_or(|root| root == "steps") && self.member().is_none_or(|m| m == id)
    }
}

pub(super) enum Trouble {
    TooDeep,
    /// A variable that no `let` sets.
    Unset(String),
}

/// Where a value lies under the root. `None` once it is computed.
type Place = Option<Reference>;

pub(super) fn of(ast: &Ast) -> Result<Vec<Reference>, Trouble> {
    let mut walk = Walk::default();
    walk.consume(ast, &Some(Reference::default()))?;
    Ok(walk.found.into_iter().collect())
}

#[derive(Default)]
struct Walk<'a> {
    found: IndexSet<Reference>,
    variables: Vec<(&'a str, Place)>,
    depth: usize,
}

impl<'a> Walk<'a> {
    /// Visits a node whose value is used whole.
    fn consume(&mut self, node: &'a Ast, at: &Place) -> Result<(), Trouble> {
        let place = self.locate(node, at)?;
        self.record(place);
        Ok(())
    }

    fn record(&mut self, place: Place) {
        self.found.extend(place);
    }

    fn locate(&mut self, node: &'a Ast, at: &Place) -> Result<Place, Trouble> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(Trouble::TooDeep);
        }
        let place = self.descend(node, at)?;
        self.depth -= 1;
        Ok(place)
    }

    fn descend(&mut self, node: &'a Ast, at: &Place) -> Result<Place, Trouble> {
        match node {
            Ast::Identity { .. } => return Ok(at.clone()),
            Ast::Field { name, .. } => {
                let mut place = at.clone();
                place.iter_mut().for_each(|path| path.0.push(name.clone()));
                if place.as_ref().is_some_and(|path| path.0.len() < MOST_NAMES) {
                    return Ok(place);
                }
                self.record(place);
            }
            Ast::Subexpr { lhs, rhs, .. } => {
                let left = self.locate(lhs, at)?;
                let right = self.locate(rhs, &left)?;
                // `a.{b: 'c'}` reads nothing inside `a`, and is still null if `a` is.
                let is_inside = |read: &Reference| {
                    left.as_ref().is_some_and(|left| read.0.starts_with(&left.0))
                };
                if left.is_some() && !right.iter().chain(self.found.iter().rev()).any(is_inside) {
                    self.record(left);
                }
                return Ok(right);
            }
            Ast::VariableRef { name, .. } => {
                let bound = self.variables.iter().rfind(|(bound, _)| bound == name);
                return Ok(bound.ok_or_else(|| Trouble::Unset(name.clone()))?.1.clone());
            }
            Ast::Let { bindings, expr, .. } => {
                let outer = self.variables.len();
                let mut inner = Vec::new();
                for (name, binding) in bindings {
                    inner.push((name.as_str(), self.locate(binding, at)?));
                }
                self.variables.extend(inner);
                let place = self.locate(expr, at)?;
                self.variables.truncate(outer);
                return Ok(place);
            }
            Ast::Index { .. } | Ast::Slice { .. } => self.record(at.clone()),
            // The right side of a projection and a function's key see an element, not the root.
            Ast::Projection { lhs, rhs, .. } => {
                self.consume(lhs, at)?;
                self.consume(rhs, &None)?;
            }
            Ast::Expref { ast, .. } => self.consume(ast, &None)?,
            _ => children(node).into_iter().try_for_each(|child| self.consume(child, at))?,
        }
        Ok(None)
    }
}

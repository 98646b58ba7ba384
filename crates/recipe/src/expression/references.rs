//! Finds what an expression reads, which decides the order of steps.

use jpx_core::ast::Ast;

use crate::limits;

/// The start of a path from the root: `steps.search` in `steps.search.items[0]`.
///
/// It is shorter where the expression takes all that lies below: `["steps"]` for `steps.*`, and
/// empty for a root `@`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reference(Vec<String>);

impl Reference {
    /// `params`, `steps` and so on. `None` when the whole root is read.
    pub fn root(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The param or step. `None` when all of them are read.
    pub fn member(&self) -> Option<&str> {
        self.0.get(1).map(String::as_str)
    }

    pub fn reads_step(&self, id: &str) -> bool {
        self.root().is_none_or(|root| root == "steps") && self.member().is_none_or(|m| m == id)
    }
}

#[derive(Debug, Default)]
pub(super) struct Uses {
    pub references: Vec<Reference>,
    pub functions: Vec<String>,
}

/// Where a value lies under the root. `None` once it is computed, or deeper than a [`Reference`].
type Place = Option<Reference>;

impl Uses {
    pub fn of(ast: &Ast) -> Result<Self, String> {
        let mut walk = Walk::default();
        walk.consume(ast, &Some(Reference::default()))?;
        Ok(walk.uses)
    }
}

#[derive(Default)]
struct Walk<'a> {
    uses: Uses,
    variables: Vec<(&'a str, Place)>,
    depth: usize,
}

impl<'a> Walk<'a> {
    /// Visits a node whose value is used whole.
    fn consume(&mut self, node: &'a Ast, at: &Place) -> Result<(), String> {
        let place = self.locate(node, at)?;
        self.record(place);
        Ok(())
    }

    fn record(&mut self, place: Place) {
        if let Some(reference) = place.filter(|new| !self.uses.references.contains(new)) {
            self.uses.references.push(reference);
        }
    }

    fn locate(&mut self, node: &'a Ast, at: &Place) -> Result<Place, String> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(format!("nests more than {} levels deep", limits::NESTING));
        }
        let place = self.descend(node, at)?;
        self.depth -= 1;
        Ok(place)
    }

    fn descend(&mut self, node: &'a Ast, at: &Place) -> Result<Place, String> {
        match node {
            Ast::Identity { .. } => return Ok(at.clone()),
            Ast::Field { name, .. } => {
                let mut place = at.clone();
                place.iter_mut().for_each(|path| path.0.push(name.clone()));
                if place.as_ref().is_some_and(|path| path.member().is_none()) {
                    return Ok(place);
                }
                self.record(place);
            }
            Ast::Subexpr { lhs, rhs, .. } => {
                let left = self.locate(lhs, at)?;
                return self.locate(rhs, &left);
            }
            Ast::VariableRef { name, .. } => {
                let bound = self.variables.iter().rfind(|(bound, _)| bound == name);
                let (_, place) =
                    bound.ok_or_else(|| format!("uses ${name}, which no `let` sets"))?;
                return Ok(place.clone());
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
            Ast::Literal { .. } | Ast::Index { .. } | Ast::Slice { .. } => {}
            // The right side of a projection and a function's key see an element, not the root.
            Ast::Projection { lhs, rhs, .. } => {
                self.consume(lhs, at)?;
                self.consume(rhs, &None)?;
            }
            Ast::Expref { ast, .. } => self.consume(ast, &None)?,
            Ast::Comparison { lhs, rhs, .. }
            | Ast::And { lhs, rhs, .. }
            | Ast::Or { lhs, rhs, .. }
            | Ast::Condition { predicate: lhs, then: rhs, .. } => {
                self.consume(lhs, at)?;
                self.consume(rhs, at)?;
            }
            Ast::Flatten { node, .. } | Ast::Not { node, .. } | Ast::ObjectValues { node, .. } => {
                self.consume(node, at)?;
            }
            Ast::Function { name, args, .. } => {
                self.uses.functions.push(name.clone());
                args.iter().try_for_each(|arg| self.consume(arg, at))?;
            }
            Ast::MultiList { elements, .. } => {
                elements.iter().try_for_each(|element| self.consume(element, at))?;
            }
            Ast::MultiHash { elements, .. } => {
                elements.iter().try_for_each(|pair| self.consume(&pair.value, at))?;
            }
        }
        Ok(None)
    }
}

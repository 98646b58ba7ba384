//! A GraphQL document may hold no hole, so an example that stands in one becomes a variable.

use serde_json::Value;
use wield_recipe::request::graphql;

use crate::look::Look;
use crate::trace::{Atom, Body, Content, Node, Piece, Request};
use crate::{SideFile, names};

pub(super) fn lift_examples(
    request: &mut Request,
    examples: &[(&String, &str)],
    side: &mut SideFile,
) {
    let Some(Body::Json(Node { content: Content::Object(members), .. })) = &mut request.body else {
        return;
    };
    for (name, example) in examples {
        let Some((_, query)) = members.iter_mut().find(|(name, _)| name == "query") else { return };
        let is_document =
            |atom: &&Atom| matches!(atom.look, Look::GraphqlQuery | Look::GraphqlMutation);
        let Some(atom) = query.atom().filter(is_document).cloned() else { return };
        let Some(document) =
            side.constant(&atom.tag).and_then(|it| with_variable(it, name, example))
        else {
            continue;
        };
        let tag = side.keep(&document);
        *query = Node {
            tag: tag.clone(),
            content: Content::Text(vec![Piece::Atom(Atom { tag, ..atom })]),
        };

        let tag = side.keep(example);
        let atom = Atom { tag: tag.clone(), look: Look::Text, word: None };
        let variable = (
            (*name).clone(),
            Node { tag: tag.clone(), content: Content::Text(vec![Piece::Atom(atom)]) },
        );
        match members.iter_mut().find(|(name, _)| name == "variables") {
            Some((_, Node { content: Content::Object(variables), .. })) => variables.push(variable),
            Some((_, other)) => other.content = Content::Object(vec![variable]),
            None => members.push((
                "variables".to_owned(),
                Node { tag, content: Content::Object(vec![variable]) },
            )),
        }
    }
}

/// The schema is unknown, so the type is that of the literal, or `ID` by the argument's name.
fn with_variable(document: &str, name: &str, example: &str) -> Option<String> {
    let (literal, variable) = (Value::from(example).to_string(), format!("${name}"));
    let words: Vec<&str> = graphql::words(document).collect();
    let at =
        words.iter().position(|word| *word == literal).filter(|_| !document.contains(&variable))?;
    let is_id = names::ends_in(words.get(at.checked_sub(2)?)?, "id");
    let declared = format!("{variable}: {}!", if is_id { "ID" } else { "String" });
    let document = document.replace(&literal, &variable);
    let (head, body) = document.split_at(document.find(['{', '('])?);
    match (head.trim(), body.strip_prefix('(')) {
        (head, _) if head.starts_with("fragment") => None,
        (head, Some(rest)) => Some(format!("{head}({declared}, {rest}")),
        ("", None) => Some(format!("query({declared}) {body}")),
        (head, None) => Some(format!("{head}({declared}) {body}")),
    }
}

//! Finds the elements that a selector matches, and counts each step of that.
//!
//! One match of `:is(a ~ b) ~ c` can take hours, so it must be possible to stop inside it. Once
//! the steps are spent, each element seems to have no parent, sibling or child.

use std::fmt;

use html5ever::Namespace;
use scraper::ElementRef;
use scraper::selector::{CssLocalName, CssString, NonTSPseudoClass, PseudoElement, Simple};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{
    ElementSelectorFlags, MatchingContext, MatchingForInvalidation, MatchingMode,
    NeedsSelectorFlags, QuirksMode, SelectorCaches, matches_selector_list,
};
use selectors::parser::{Combinator, Component};
use selectors::{Element, OpaqueElement};
use wield_recipe::format::Selector;

use super::Unreadable;
use super::meter::Meter;

/// Those inside `start`. With `:scope`, or if `start` is the root, it may match itself too.
pub(super) fn matches<'a>(
    selector: &'a Selector,
    start: ElementRef<'a>,
    is_root: bool,
    meter: &'a Meter,
) -> impl Iterator<Item = Result<ElementRef<'a>, Unreadable>> {
    let scoped = || selector.css().slice().iter().filter(|one| one.has_scope_selector());
    let components = scoped().flat_map(|one| one.iter_raw_match_order());
    let siblings = components.fold(0_usize, |count, component| match component {
        Component::Combinator(Combinator::NextSibling) => count.saturating_add(1),
        Component::Combinator(Combinator::LaterSibling) => usize::MAX,
        _ => count,
    });
    let later = start.next_siblings().filter_map(ElementRef::wrap).take(siblings);
    let nodes = [start].into_iter().chain(later).flat_map(|one| one.descendants());
    let mut caches = SelectorCaches::default();
    nodes.skip(usize::from(!is_root && scoped().next().is_none())).filter_map(move |node| {
        let element = ElementRef::wrap(node).filter(|element| {
            let (flags, invalidation) = (NeedsSelectorFlags::No, MatchingForInvalidation::No);
            let (mode, quirks) = (MatchingMode::Normal, QuirksMode::NoQuirks);
            let mut context =
                MatchingContext::new(mode, None, &mut caches, quirks, flags, invalidation);
            context.scope_element = Some(start.opaque());
            matches_selector_list(selector.css(), &Counted(*element, meter), &mut context)
        });
        meter.step().map(|()| element).transpose()
    })
}

#[derive(Clone, Copy)]
struct Counted<'a>(ElementRef<'a>, &'a Meter);

impl<'a> Counted<'a> {
    fn to(
        &self,
        mut nodes: impl Iterator<Item = ego_tree::NodeRef<'a, scraper::Node>>,
    ) -> Option<Self> {
        let found = nodes.by_ref().take_while(|_| self.1.step().is_ok()).find_map(ElementRef::wrap);
        found.map(|element| Self(element, self.1))
    }
}

impl fmt::Debug for Counted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! as_the_element {
    ($($method:ident($($name:ident: $kind:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $method(&self, $($name: $kind),*) $(-> $result)? {
            Element::$method(&self.0, $($name),*)
        })*
    };
}

impl Element for Counted<'_> {
    type Impl = Simple;

    fn parent_element(&self) -> Option<Self> {
        self.to(self.0.parent().into_iter())
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.to(self.0.prev_siblings())
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.to(self.0.next_siblings())
    }

    fn first_element_child(&self) -> Option<Self> {
        self.to(self.0.children())
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    as_the_element! {
        opaque() -> OpaqueElement;
        parent_node_is_shadow_root() -> bool;
        is_pseudo_element() -> bool;
        is_html_element_in_html_document() -> bool;
        has_local_name(name: &CssLocalName) -> bool;
        has_namespace(namespace: &Namespace) -> bool;
        attr_matches(
            namespace: &NamespaceConstraint<&Namespace>,
            name: &CssLocalName,
            test: &AttrSelectorOperation<&CssString>
        ) -> bool;
        match_non_ts_pseudo_class(class: &NonTSPseudoClass, context: &mut MatchingContext<Simple>) -> bool;
        match_pseudo_element(element: &PseudoElement, context: &mut MatchingContext<Simple>) -> bool;
        apply_selector_flags(flags: ElementSelectorFlags);
        is_link() -> bool;
        is_html_slot_element() -> bool;
        has_id(id: &CssLocalName, case: CaseSensitivity) -> bool;
        has_class(name: &CssLocalName, case: CaseSensitivity) -> bool;
        has_custom_state(name: &CssLocalName) -> bool;
        imported_part(name: &CssLocalName) -> Option<CssLocalName>;
        is_part(name: &CssLocalName) -> bool;
        is_empty() -> bool;
        is_root() -> bool;
        add_element_unique_hashes(filter: &mut BloomFilter) -> bool;
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.0.is_same_type(&other.0)
    }
}

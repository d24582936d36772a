//! What the format has and this version does not do. None of it bears on safety.

use super::node::Node;

pub(super) fn channels(node: &Node<'_>) {
    node.warn("this version has no channels", "Cases are opened on the web and through the API.");
}

//! Finds the values that an expression can pass on, as opposed to those that only choose between them.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{EntryExpr, Expr, operators as op},
};

use super::{
    language::RENDER_IN,
    prose::LANGUAGE_OF,
    survey::{ANY, Path, extended, text},
};

/// Leaves out only what picks from fixed things: the condition of a `? :` (and so of a `filter`), the key of
/// an index, the language of a template, and the text whose language is asked for.
/// Whatever else is read counts, a loop's list too, because its length shapes the result.
pub(super) fn carried(tree: &IdedExpr) -> BTreeSet<Path> {
    let mut carried = Carried::default();
    carried.add(tree);
    carried.paths
}

#[derive(Default)]
struct Carried<'t> {
    /// Loop variables. What they hold is counted where the loop begins.
    bound: Vec<&'t str>,
    paths: BTreeSet<Path>,
}

impl<'t> Carried<'t> {
    fn add(&mut self, tree: &'t IdedExpr) {
        let path = self.visit(tree);
        self.paths.extend(path);
    }

    /// Returns the path that `tree` stands for, if any, for the caller to extend or to record.
    fn visit(&mut self, tree: &'t IdedExpr) -> Option<Path> {
        match &tree.expr {
            Expr::Ident(name) => return (!self.bound.contains(&name.as_str())).then(|| vec![name.clone()]),
            Expr::Select(select) => return Some(extended(self.visit(&select.operand)?, &select.field)),
            Expr::Call(call) => match (call.func_name.as_str(), call.args.as_slice()) {
                (op::INDEX | op::OPT_INDEX | op::OPT_SELECT, [operand, key]) => {
                    return Some(extended(self.visit(operand)?, text(key).unwrap_or(ANY)));
                }
                (op::CONDITIONAL | RENDER_IN | LANGUAGE_OF, [_, branches @ ..]) => {
                    branches.iter().for_each(|branch| self.add(branch))
                }
                (_, arguments) => {
                    call.target.as_deref().into_iter().chain(arguments).for_each(|part| self.add(part))
                }
            },
            Expr::Comprehension(each) => {
                self.add(&each.iter_range);
                self.add(&each.accu_init);
                self.bound.extend([each.accu_var.as_str(), &each.iter_var]);
                self.add(&each.loop_cond);
                self.add(&each.loop_step);
                self.bound.pop();
                self.add(&each.result);
                self.bound.pop();
            }
            Expr::List(list) => list.elements.iter().for_each(|item| self.add(item)),
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.add(&entry.key);
                        self.add(&entry.value);
                    }
                }
            }
            // The survey refuses a struct.
            Expr::Struct(_) | Expr::Literal(_) | Expr::Unspecified => {}
        }
        None
    }
}

//! Finds all that an expression can read, and checks its calls.

use std::{collections::BTreeSet, mem};

use cel::{
    IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators as op},
};

use super::{
    CompileError, Language, decimal,
    language::{MOST_NESTING, ORDERED, RENDER, RENDER_IN, too_deep},
};

/// A variable and the fields below it: `steps`, `classify`, `output`.
pub(crate) type Path = Vec<String>;
/// In a path: any item of a list, or a field that is chosen at run time.
pub(crate) const ANY: &str = "*";

/// Also makes each loop in `tree` repeatable, by way of [`ORDERED`].
pub(super) fn survey(tree: &mut IdedExpr, language: &Language) -> Result<BTreeSet<Path>, CompileError> {
    let mut survey = Survey { language, bound: Vec::new(), reads: BTreeSet::new(), depth: 0 };
    survey.read(tree)?;
    Ok(survey.reads)
}

pub(super) fn plain_path(tree: &IdedExpr) -> Option<Path> {
    match &tree.expr {
        Expr::Ident(name) => Some(vec![name.clone()]),
        Expr::Select(select) if !select.test => Some(extended(plain_path(&select.operand)?, &select.field)),
        _ => None,
    }
}

struct Survey<'a> {
    language: &'a Language,
    /// The loop variables in scope, each with what it stands for if that is known.
    bound: Vec<(String, Option<Path>)>,
    reads: BTreeSet<Path>,
    /// The parser counts before macros expand, but the interpreter needs stack for what they become.
    depth: u16,
}

impl Survey<'_> {
    fn read(&mut self, tree: &mut IdedExpr) -> Result<(), CompileError> {
        let path = self.visit(tree)?;
        self.reads.extend(path);
        Ok(())
    }

    /// Returns the path that `tree` stands for, if any, for the caller to extend or to record.
    fn visit(&mut self, tree: &mut IdedExpr) -> Result<Option<Path>, CompileError> {
        let levels = if matches!(tree.expr, Expr::Comprehension(_)) { 2 } else { 1 };
        self.depth += levels;
        let path = if self.depth > MOST_NESTING { Err(too_deep()) } else { self.visit_parts(tree) };
        self.depth -= levels;
        path
    }

    fn visit_parts(&mut self, tree: &mut IdedExpr) -> Result<Option<Path>, CompileError> {
        match &mut tree.expr {
            Expr::Ident(name) => {
                return Ok(match self.bound.iter().rfind(|(bound, _)| bound == name) {
                    Some((_, path)) => path.clone(),
                    None => (!self.language.is_type(name)).then(|| vec![name.clone()]),
                });
            }
            Expr::Select(select) => {
                let path = self.visit(&mut select.operand)?.map(|path| extended(path, &select.field));
                if !select.test {
                    return Ok(path);
                }
                self.reads.extend(path);
            }
            Expr::Call(call) => return self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.read(item))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.read(&mut entry.key)?;
                        self.read(&mut entry.value)?;
                    }
                }
            }
            Expr::Struct(made) => {
                let message = format!("there is no type `{}`", made.type_name);
                return Err(CompileError::new(message, "Write a map, like `{'name': value}`."));
            }
            Expr::Literal(_) | Expr::Unspecified => {}
        }
        Ok(None)
    }

    fn call(&mut self, call: &mut CallExpr) -> Result<Option<Path>, CompileError> {
        match (call.func_name.as_str(), call.args.as_mut_slice()) {
            (op::INDEX | op::OPT_INDEX | op::OPT_SELECT, [operand, key]) => {
                self.read(key)?;
                return Ok(self.visit(operand)?.map(|path| extended(path, text(key).unwrap_or(ANY))));
            }
            (RENDER, [name, ..]) | (RENDER_IN, [_, name, ..]) => {
                text(name).map_or(Ok(()), |name| self.language.check_template(name))?
            }
            (
                op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS | op::EQUALS | op::NOT_EQUALS,
                sides,
            ) if sides.iter().any(is_amount) => {
                let advice = "Write `decimal_cmp(a, b) > 0`, `== 0` or `< 0`.";
                return Err(CompileError::new(
                    "this compares amounts as text, where '9' is more than '10'",
                    advice,
                ));
            }
            _ => {}
        }
        let namespaced = call.target.as_ref().is_some_and(|target| {
            matches!(&target.expr, Expr::Ident(space)
                if space.starts_with(char::is_alphabetic)
                    && self.language.is_builtin(&format!("{space}.{}", call.func_name)))
        });
        if !namespaced {
            self.language.check_call(&call.func_name, call.args.len())?;
            call.target.iter_mut().try_for_each(|target| self.read(target))?;
        }
        call.args.iter_mut().try_for_each(|argument| self.read(argument))?;
        Ok(None)
    }

    fn comprehension(&mut self, each: &mut ComprehensionExpr) -> Result<(), CompileError> {
        let range = self.visit(&mut each.iter_range)?;
        self.reads.extend(range.clone());
        self.read(&mut each.accu_init)?;
        self.bound.push((each.accu_var.clone(), None));
        self.bound.push((each.iter_var.clone(), range.map(|path| extended(path, ANY))));
        self.read(&mut each.loop_cond)?;
        self.read(&mut each.loop_step)?;
        self.bound.pop();
        self.read(&mut each.result)?;
        self.bound.pop();
        let args = vec![IdedExpr { id: each.iter_range.id, expr: mem::take(&mut each.iter_range.expr) }];
        each.iter_range.expr = Expr::Call(CallExpr { func_name: ORDERED.to_owned(), target: None, args });
        Ok(())
    }
}

pub(super) fn extended(mut path: Path, field: &str) -> Path {
    path.push(field.to_owned());
    path
}

pub(super) fn text(tree: &IdedExpr) -> Option<&str> {
    match &tree.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

fn is_amount(tree: &IdedExpr) -> bool {
    matches!(&tree.expr, Expr::Call(call) if call.func_name.starts_with("decimal_") && call.func_name != decimal::COMPARE)
}

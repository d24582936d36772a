use std::{
    sync::{Arc, LazyLock},
    thread,
};

use cel::{
    Context, DeclarationError, Env, ExecutionError, RuntimeOptions,
    common::{
        types::{CelList, CelMap, LIST_TYPE, MAP_TYPE},
        value::{CowVal, Val},
    },
    extensions,
    extractors::Arguments,
    objects::Key,
};

use super::{CompileError, convert, decimal, prose};
use crate::{diagnostic::suggest, text::Texts};

pub(super) const RENDER: &str = "render";
pub(super) const RENDER_IN: &str = "render_in";
/// Put around whatever a macro loops over. No author can write this name.
pub(super) const ORDERED: &str = "@ordered";
const MOST_ITERATIONS: u64 = 100_000;
pub(super) const MOST_NESTING: u16 = 32;
/// Unoptimised, the parser overflows an ordinary thread's stack long before [`MOST_NESTING`].
const PARSER_STACK_BYTES: usize = 16 << 20;

/// CEL with our functions and one package's templates. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Language(Arc<(Context<'static, 'static>, Texts)>);

#[allow(clippy::expect_used, reason = "the declarations are constants, and every test makes them")]
static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(environment().expect("distinct declarations")));

impl Language {
    pub fn plain() -> &'static Self {
        static PLAIN: LazyLock<Language> = LazyLock::new(|| Language::new(Texts::default()));
        &PLAIN
    }

    #[allow(clippy::expect_used, reason = "the declarations are constants, and every test makes them")]
    pub fn new(texts: Texts) -> Self {
        Self(Arc::new((root(texts.clone()).expect("distinct declarations"), texts)))
    }

    pub(super) fn context(&self) -> Context<'_, 'static> {
        self.0.0.new_inner_scope()
    }

    pub(super) fn parse(&self, source: &str) -> Result<cel::IdedExpr, CompileError> {
        let parse = || {
            let parsed = ENV.parser().max_recursion_depth(MOST_NESTING).parse(source);
            parsed
                .map_err(|errors| syntax_error(source, errors.errors.first().map_or("", |error| &error.msg)))
        };
        let parser = thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        thread::scope(|scope| parser.spawn_scoped(scope, parse).ok()?.join().ok()).unwrap_or_else(|| {
            Err(CompileError::new(format!("the CEL parser failed on `{source}`"), "Write it more simply."))
        })
    }

    pub(super) fn is_builtin(&self, function: &str) -> bool {
        !function.starts_with(char::is_alphabetic) || ENV.function(function).is_some()
    }

    pub(super) fn is_type(&self, name: &str) -> bool {
        ENV.types().find_type(name).is_some()
    }

    pub(super) fn check_call(&self, function: &str, arguments: usize) -> Result<(), CompileError> {
        match ours().find(|(name, _)| *name == function) {
            Some((_, parameters)) if parameters.len() == arguments => Ok(()),
            Some((_, parameters)) => Err(CompileError::new(
                format!("`{function}` has the wrong number of arguments"),
                format!("Write `{function}({})`.", parameters.join(", ")),
            )),
            None if self.is_builtin(function) => Ok(()),
            None => {
                let common =
                    ["size", "has", "contains", "startsWith", "endsWith", "matches", "join", "orValue"];
                let advice = suggest(function, ours().map(|(name, _)| name).chain(common));
                Err(CompileError::new(format!("there is no function `{function}`"), advice))
            }
        }
    }

    pub(super) fn check_template(&self, name: &str) -> Result<(), CompileError> {
        let names = self.0.1.names();
        if names.clone().any(|known| known == name) {
            return Ok(());
        }
        Err(CompileError::new(format!("there is no file `templates/{name}`"), suggest(name, names)))
    }
}

pub(super) fn too_deep() -> CompileError {
    let message = format!("the expression is more than {MOST_NESTING} levels deep");
    CompileError::new(message, "Compute its parts in a `set` step.")
}

fn syntax_error(source: &str, reason: &str) -> CompileError {
    if reason.contains("Recursion limit") {
        return too_deep();
    }
    CompileError::new(
        format!("`{source}` is not valid CEL: {}", reason.split(" expecting ").next().unwrap_or(reason)),
        "Text goes in quotes, and the operators are `==`, `!=`, `&&`, `||`, `!` and `a ? b : c`.",
    )
}

fn ours() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    decimal::FUNCTIONS
        .into_iter()
        .chain(prose::FUNCTIONS)
        .chain([(RENDER, ["name", "values"].as_slice()), (RENDER_IN, &["language", "name", "values"])])
}

pub(super) fn is_ours(function: &str) -> bool {
    ours().any(|(name, _)| name == function)
}

fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_extension(extensions::strings)?;
    env.add_extension(extensions::lists)?;
    env.add_extension(extensions::math)?;
    env.add_overload(ORDERED, "ordered_list", vec![LIST_TYPE], ordered)?;
    env.add_overload(ORDERED, "ordered_map", vec![MAP_TYPE], ordered)?;
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Ok(env)
}

/// CEL visits a map's keys in an order that differs from run to run. The engine must not.
fn ordered<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let range = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let Some(map) = range.downcast_ref::<CelMap>() else { return Ok(range) };
    let mut keys: Vec<Key> = map.inner().keys().cloned().map(Key::from).collect();
    keys.sort();
    let keys: Result<Vec<Box<dyn Val>>, _> =
        keys.into_iter().map(|key| cel::Value::from(key).try_into()).collect();
    Ok(CowVal::owned(CelList::from(keys?)))
}

fn root(texts: Texts) -> Result<Context<'static, 'static>, DeclarationError> {
    let mut context = Context::with_env(Arc::clone(&ENV));
    for (name, _) in decimal::FUNCTIONS {
        context.add_function(name, move |Arguments(arguments): Arguments| {
            decimal::call(name, &arguments).map_err(|reason| ExecutionError::function_error(name, reason))
        })?;
    }
    for function in [RENDER, RENDER_IN] {
        let texts = texts.clone();
        context.add_function(function, move |Arguments(arguments): Arguments| {
            render(&texts, &arguments)
                .map(cel::Value::from)
                .map_err(|why| ExecutionError::function_error(function, format!("failed: {why}")))
        })?;
    }
    for (name, _) in prose::FUNCTIONS {
        context.add_function(name, move |Arguments(arguments): Arguments| {
            prose::call(name, &arguments).map_err(|reason| ExecutionError::function_error(name, reason))
        })?;
    }
    Ok(context)
}

fn render(texts: &Texts, arguments: &[cel::Value]) -> Result<String, String> {
    use cel::Value::{Map, String as Text};
    match arguments {
        [Text(name), values @ Map(_)] => texts.render(name, &convert::to_json(values)?),
        [Text(language), Text(name), values @ Map(_)] => {
            texts.render(texts.variant(name, language), &convert::to_json(values)?)
        }
        _ => Err("it needs a file's name and a map".to_owned()),
    }
}

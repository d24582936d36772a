//! Style sheets, as far as they decide what applies to an element on a desktop screen.

use std::{collections::HashMap, rc::Rc};

use cssparser::{Delimiter, ParseError, Parser, Token};
use scraper::{ElementRef, selector::Simple};
use selectors::{
    SelectorList,
    matching::{self, MatchingContext, SelectorCaches},
    parser::{Component, ParseRelative, Selector},
};

use crate::look::points;

/// The widths of the screens, in points.
const DESKTOP: f32 = 960.0;
const PHONE: f32 = 280.0;

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub value: String,
    pub is_important: bool,
}

struct Rule {
    selector: Selector<Simple>,
    declarations: Rc<[Declaration]>,
    /// False for phones, print and dark mode.
    on_desktop: bool,
}

#[derive(Default)]
pub struct Sheet {
    rules: Vec<Rule>,
    /// Rules by an id, class or tag that they need, so that an element is tried only against a few.
    by_key: HashMap<String, Vec<usize>>,
    caches: SelectorCaches,
}

/// What applies to one element, the weakest first.
pub struct Cascade {
    pub declarations: Vec<Declaration>,
    pub shown_elsewhere: bool,
}

type Parsed<T> = Result<T, ParseError<()>>;

/// The text up to one of the delimiters, without its comments.
fn until(parser: &mut Parser, delimiters: cssparser::Delimiters) -> String {
    let text: Parsed<_> = parser.parse_until_before(delimiters, |parser| {
        let mut text = String::new();
        loop {
            let start = parser.position();
            let Ok(token) = parser.next_including_whitespace_and_comments().cloned() else { return Ok(text) };
            match token {
                Token::Comment(_) | Token::CDO | Token::CDC => continue,
                Token::Function(_)
                | Token::ParenthesisBlock
                | Token::SquareBracketBlock
                | Token::CurlyBracketBlock => {
                    let _: Parsed<()> = parser.parse_nested_block(|_| Ok(()));
                }
                // In a declaration, escapes can disguise a keyword.
                Token::Ident(word) if delimiters == Delimiter::Semicolon => {
                    text.push_str(&word);
                    continue;
                }
                _ => {}
            }
            text.push_str(parser.slice_from(start));
        }
    });
    text.unwrap_or_default()
}

fn declarations(parser: &mut Parser) -> Vec<Declaration> {
    let mut all = Vec::new();
    while !parser.is_exhausted() {
        let text = until(parser, Delimiter::Semicolon).to_ascii_lowercase();
        if let Some((name, value)) = text.split_once(':') {
            let (value, flag) = value.split_once('!').unwrap_or((value, ""));
            all.push(Declaration {
                name: name.trim().into(),
                value: value.trim().into(),
                is_important: flag.trim() == "important",
            });
        }
        let _ = parser.next();
    }
    all
}

/// Whether a media query holds on a screen of this width, in light mode.
fn holds(queries: &str, width: f32) -> bool {
    let term = |term: &str| {
        let term = term.trim().trim_start_matches("only ").trim_matches(['(', ')', ' ']);
        let (name, value) = term.split_once([':', '<', '>']).unwrap_or((term, ""));
        let length = points(value.trim_start_matches('='), 12.0);
        match (name.trim(), length) {
            ("" | "all" | "screen", _) => true,
            (name, Some(length)) if name.ends_with("width") => {
                if name.starts_with("max") || term.contains('<') { width <= length } else { width >= length }
            }
            (name, _) => {
                name == "min-height" || ["light", "landscape", "no-preference"].contains(&value.trim())
            }
        }
    };
    queries.split(',').any(|query| match query.trim().strip_prefix("not ") {
        Some(query) => !query.split(" and ").all(term),
        None => query.split(" and ").all(term),
    })
}

impl Sheet {
    pub fn add(&mut self, css: &str, media: &str) {
        self.add_if(&mut Parser::new(css), &media.to_ascii_lowercase(), true);
    }

    fn add_if(&mut self, parser: &mut Parser, media: &str, on_desktop: bool) {
        let on_desktop = on_desktop && holds(media, DESKTOP);
        if !holds(media, DESKTOP)
            && !holds(media, PHONE)
            && !media.contains("print")
            && !media.contains("dark")
        {
            return;
        }
        while !parser.is_exhausted() {
            let head = until(parser, Delimiter::CurlyBracketBlock | Delimiter::Semicolon);
            if !matches!(parser.next(), Ok(Token::CurlyBracketBlock)) {
                continue;
            }
            let lower = head.trim().to_ascii_lowercase();
            let _: Parsed<()> = parser.parse_nested_block(|block| {
                if let Some(media) = lower.strip_prefix("@media") {
                    self.add_if(block, media, on_desktop);
                } else if lower.starts_with("@layer")
                    || lower.starts_with("@supports") && !lower.contains("not")
                {
                    self.add_if(block, "", on_desktop);
                } else if !lower.starts_with('@') {
                    self.add_rule(&head, declarations(block).into(), on_desktop);
                }
                Ok(())
            });
        }
    }

    fn add_rule(&mut self, selectors: &str, declarations: Rc<[Declaration]>, on_desktop: bool) {
        // One by one, so that `a:hover`, which never matches here, does not void its neighbours.
        let lists = Parser::new(selectors).parse_comma_separated_ignoring_errors(|parser| {
            SelectorList::parse(&scraper::selector::Parser, parser, ParseRelative::No)
        });
        for selector in lists.iter().flat_map(SelectorList::slice) {
            let keys = selector.iter().filter_map(|component| match component {
                Component::ID(id) => Some((2, format!("#{}", &*id.0))),
                Component::Class(class) => Some((1, format!(".{}", &*class.0))),
                Component::LocalName(name) => Some((0, name.lower_name.0.to_string())),
                _ => None,
            });
            self.by_key
                .entry(keys.max().map(|(_, key)| key).unwrap_or_default())
                .or_default()
                .push(self.rules.len());
            self.rules.push(Rule {
                selector: selector.clone(),
                declarations: declarations.clone(),
                on_desktop,
            });
        }
    }

    pub fn cascade(&mut self, element: ElementRef) -> Cascade {
        let (tag, mut matched) = (element.value(), Vec::new());
        if !self.rules.is_empty() {
            let mut context = MatchingContext::new(
                matching::MatchingMode::Normal,
                None,
                &mut self.caches,
                matching::QuirksMode::NoQuirks,
                matching::NeedsSelectorFlags::No,
                matching::MatchingForInvalidation::No,
            );
            let keys =
                tag.classes().map(|class| format!(".{class}")).chain(tag.id().map(|id| format!("#{id}")));
            let indexes = keys
                .chain([tag.name().into(), String::new()])
                .filter_map(|key| self.by_key.get(&key))
                .flatten();
            matched.extend(indexes.filter_map(|&index| Some((index, self.rules.get(index)?))));
            matched.retain(|(_, rule)| {
                matching::matches_selector(&rule.selector, 0, None, &element, &mut context)
            });
            matched.sort_by_key(|(index, rule)| (rule.selector.specificity(), *index));
        }
        let of = |on_desktop| {
            matched
                .iter()
                .filter(move |(_, rule)| rule.on_desktop == on_desktop)
                .flat_map(|(_, rule)| rule.declarations.iter())
        };
        let mut all: Vec<_> = of(true).cloned().collect();
        all.extend(tag.attr("style").map(|style| declarations(&mut Parser::new(style))).unwrap_or_default());
        all.sort_by_key(|declaration| declaration.is_important);
        let shown_elsewhere = of(false).any(|Declaration { name, value, .. }| {
            name == "display" && value != "none" || name == "max-height" && !value.starts_with('0')
        });
        Cascade { declarations: all, shown_elsewhere }
    }
}

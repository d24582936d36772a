//! A small tree over quick-xml that can let go of each row once it is read. Prefixes are ignored,
//! since the strict and the transitional Office formats differ only in their namespaces.

use std::{borrow::Cow, str::FromStr};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{Event, attributes::Attributes},
};

use crate::{
    error::{Result, Unreadable},
    limits,
};

/// An element, or a piece of text if it has no name.
#[derive(Default)]
pub struct Node<'a> {
    pub name: &'a str,
    /// An element's attributes as they are written, or the text.
    content: Cow<'a, str>,
    pub children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// The root element. Empty text, as of a part that is missing, gives an empty one.
    pub fn parse(xml: &'a str) -> Result<Self> {
        Self::stream(xml, &[], |_| Ok(()))
    }

    /// Gives each element of one of the `names` to `take`, and leaves it out of the tree.
    pub fn stream(xml: &'a str, names: &[&str], mut take: impl FnMut(&Self) -> Result<()>) -> Result<Self> {
        let malformed = || Unreadable::damaged("its XML is malformed or cut short");
        let (mut reader, mut open) = (Reader::from_str(xml), Vec::<Self>::new());
        let text = |content| Self { content, ..Self::default() };
        loop {
            let event = reader.read_event().map_err(|_| malformed())?;
            let element = |length: usize, closing: usize| {
                let end = (reader.buffer_position() as usize).checked_sub(closing)?;
                let tag = xml.get(end.checked_sub(length)?..end)?;
                let (name, attributes) =
                    tag.split_at(tag.bytes().position(|b| b <= b' ').unwrap_or(tag.len()));
                let name = name.split_once(':').map_or(name, |(_, local)| local);
                Some(Self { name, content: attributes.into(), children: Vec::new() })
            };
            let mut node = match event {
                Event::Start(_) if open.len() >= limits::DEPTH => return Err(Unreadable::TooDeep),
                Event::Start(tag) => {
                    open.push(element(tag.len(), ">".len()).ok_or_else(malformed)?);
                    continue;
                }
                Event::Empty(tag) => element(tag.len(), "/>".len()).ok_or_else(malformed)?,
                Event::End(_) => open.pop().ok_or_else(malformed)?,
                Event::Text(content) => text(content.xml10_content()),
                Event::CData(content) => text(content.xml10_content()),
                Event::GeneralRef(entity) => text(match entity.resolve_char_ref() {
                    Ok(Some(c)) => c.to_string().into(),
                    Ok(None) => resolve_predefined_entity(&entity).ok_or_else(malformed)?.into(),
                    Err(_) => "\u{fffd}".into(),
                }),
                Event::Eof if xml.is_empty() => return Ok(Self::default()),
                Event::Eof => return Err(malformed()),
                _ => continue,
            };
            match open.last_mut() {
                _ if names.contains(&node.name) => take(&node)?,
                Some(parent) => {
                    if names.is_empty() {
                        node.children.shrink_to_fit();
                    }
                    parent.children.push(node);
                }
                None if node.name.is_empty() => {}
                None => return Ok(node),
            }
        }
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        if self.name.is_empty() {
            return None;
        }
        let mut attributes = Attributes::new(&self.content, 0);
        let mut all = attributes.with_checks(false).map_while(|attribute| attribute.ok());
        all.find(|found| found.key.local_name().into_inner() == name)?
            .normalized_value(XmlVersion::Implicit1_0)
            .ok()
    }

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| found == value)
    }

    pub fn is_on(&self, attribute: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| matches!(&*found, "1" | "true" | "on"))
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| node.child(name))
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The `val` of a child, which is how Office states most things.
    pub fn value(&self, child: &str) -> Option<Cow<'_, str>> {
        self.child(child)?.attribute("val")
    }

    /// Everything within, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut open = vec![self.children.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(node) = open.last_mut()?.next() {
                    open.push(node.children.iter());
                    return Some(node);
                }
                open.pop();
            }
        })
    }

    pub fn find(&self, name: &str) -> Option<&Self> {
        self.descendants().find(|node| node.name == name)
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self.children.as_slice() {
            _ if self.name.is_empty() => Cow::Borrowed(&self.content),
            [only] => only.text(),
            several => several.iter().map(Self::text).collect::<String>().into(),
        }
    }
}

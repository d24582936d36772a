//! OpenDocument text, with tracked changes as accepted.

mod styles;

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use countersign_blocks::Document;
use styles::{SHAPES, Styles, ground};

use crate::{
    error::{Result, Unreadable},
    look::{Look, MARKED_HIDDEN, OFF_PAGE, Paint, Paper, Why, points},
    numbering::{BULLET, Counters, spell},
    package::Package,
    reader::Reader,
    writer::Writer,
    xml::Node,
};

pub fn read(package: &Package, reader: &Reader) -> Result<Document> {
    if package.has("encrypted-package")
        || package.text("META-INF/manifest.xml")?.is_some_and(|xml| xml.contains("encryption-data"))
    {
        return Err(Unreadable::Password);
    }
    let (content, shared) =
        (package.required("content.xml")?, package.text("styles.xml")?.unwrap_or_default());
    let (content, shared) = (Node::parse(&content)?, Node::parse(&shared)?);
    let body = content.at(&["body", "text"]).ok_or_else(|| Unreadable::damaged("it has no body"))?;
    let (own, margin) = (Styles::new(&shared, &content), Styles::new(&shared, &shared));

    let masters = || shared.all("master-styles").flat_map(|all| all.all("master-page"));
    let mut used: Vec<_> = own.0.values().filter_map(|style| style.attribute("master-page-name")).collect();
    used.extend(
        masters().take(1).chain(masters()).enumerate().filter_map(|(index, master)| {
            master.attribute(if index == 0 { "name" } else { "next-style-name" })
        }),
    );
    let used: HashSet<_> = used.into_iter().collect();
    let masters: Vec<_> = masters()
        .filter(|master| master.attribute("name").is_some_and(|name| used.contains(&name)))
        .collect();
    let layout = masters
        .first()
        .and_then(|master| margin.0.get(&("page-layout".into(), master.attribute("page-layout-name")?)));
    let colour =
        layout.and_then(|layout| ground(layout.child("page-layout-properties")?)).unwrap_or(Paint::WHITE);
    let drawn_area =
        own.drawn_area(body) + masters.iter().map(|master| margin.drawn_area(master)).sum::<f32>();
    let controls =
        body.all("forms").flat_map(Node::descendants).filter_map(|node| Some((node.attribute("id")?, node)));

    Writer::fill("odt", |out| {
        let mut walk = Walk {
            out,
            styles: &own,
            controls: controls.collect(),
            paper: Paper { colour, drawn_area },
            counters: HashMap::new(),
            boxes: Vec::new(),
            notes: Vec::new(),
            pictures: Vec::new(),
        };
        let mut known = HashSet::new();
        let mut margins = |kind: &str| -> Vec<_> {
            let all = masters.iter().flat_map(|master| &master.children);
            all.filter(|node| {
                node.name.starts_with(kind) && !node.is("display", "false") && known.insert(node.text())
            })
            .collect()
        };
        for (part, styles, roots) in [
            (Some("Header"), &margin, margins("header")),
            (None, &own, vec![body]),
            (Some("Footer"), &margin, margins("footer")),
        ] {
            (walk.out.part, walk.styles) = (part.map(str::to_owned), styles);
            roots.into_iter().try_for_each(|root| walk.block(root, Place::default()))?;
        }
        walk.styles = &own;
        for (note, unseen) in std::mem::take(&mut walk.notes) {
            walk.out.part = Some(if note.name == "annotation" { "Comment" } else { "Footnote" }.into());
            walk.out.mark_item(&citation(note));
            walk.block(note.child("note-body").unwrap_or(note), Place { unseen, ..Place::default() })?;
            walk.out.mark_item("");
        }
        package.write_pictures(&walk.pictures, reader, walk.out)
    })
}

fn citation(note: &Node) -> String {
    note.child("note-citation").map(|mark| format!("[{}]", mark.text())).unwrap_or_default()
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    look: Look,
    unseen: Option<Why>,
    /// The style of the list around, and how deep in it this is.
    list: Option<(&'a Node<'a>, usize)>,
    in_paragraph: bool,
}

struct Walk<'a, 'w> {
    out: &'w mut Writer,
    styles: &'w Styles<'a>,
    controls: HashMap<Cow<'a, str>, &'a Node<'a>>,
    paper: Paper,
    counters: HashMap<Cow<'a, str>, Counters>,
    /// Frames, which wait for the end of the paragraph that holds them.
    boxes: Vec<(&'a Node<'a>, Place<'a>)>,
    notes: Vec<(&'a Node<'a>, Option<Why>)>,
    pictures: Vec<String>,
}

impl<'a> Walk<'a, '_> {
    fn children(&mut self, node: &'a Node<'a>, place: Place<'a>) -> Result<()> {
        node.children.iter().try_for_each(|child| self.node(child, place))
    }

    fn block(&mut self, node: &'a Node<'a>, place: Place<'a>) -> Result<()> {
        self.children(node, place)?;
        self.out.end_paragraph()?;
        std::mem::take(&mut self.boxes).into_iter().try_for_each(|(frame, place)| self.block(frame, place))
    }

    fn text(&mut self, text: &str, place: Place) {
        self.paper.write(text, &place.look, place.unseen, self.out);
    }

    fn node(&mut self, node: &'a Node<'a>, mut place: Place<'a>) -> Result<()> {
        let hide_if = |is_hidden: bool| place.unseen.or(is_hidden.then_some(MARKED_HIDDEN));
        match node.name {
            "" if place.in_paragraph => self.text(&node.text().replace(['\n', '\t'], " "), place),
            "s" => self.text(" ", place),
            "tab" => self.text("\t", place),
            "line-break" => self.text("\n", place),
            "p" | "h" => {
                place.unseen = hide_if(
                    node.descendants()
                        .any(|field| field.name == "hidden-paragraph" && field.is_on("is-hidden")),
                );
                place.look = self.styles.look("paragraph", node, place.look);
                let outline =
                    self.styles.get("outline-style", "".into()).zip(node.number::<usize>("outline-level"));
                if let Some((style, level)) =
                    outline.filter(|_| place.list.is_none() && !node.is_on("is-list-header"))
                {
                    self.number(style, level.saturating_sub(1), node);
                }
                self.block(node, Place { in_paragraph: true, ..place })?;
                self.out.mark_item("");
            }
            "span" | "a" => {
                self.children(node, Place { look: self.styles.look("text", node, place.look), ..place })?
            }
            "hidden-text" => {
                let text = node
                    .attribute("string-value")
                    .filter(|_| node.children.is_empty())
                    .unwrap_or(node.text());
                self.text(
                    &text,
                    Place { unseen: hide_if(node.is_on("is-hidden") || node.children.is_empty()), ..place },
                );
            }
            "section" => {
                place.unseen = hide_if(node.is("display", "none") || node.is_on("is-hidden"));
                self.children(node, Place { look: self.styles.look("section", node, place.look), ..place })?;
            }
            "list" => {
                let own = node.attribute("style-name").and_then(|name| self.styles.get("list-style", name));
                let style = own.or(place.list.map(|(style, _)| style)).unwrap_or(node);
                if place.list.is_none()
                    && !node.is_on("continue-numbering")
                    && node.attribute("continue-list").is_none()
                {
                    self.counters.remove(&style.attribute("name").unwrap_or_default());
                }
                self.children(
                    node,
                    Place { list: Some((style, place.list.map_or(0, |(_, depth)| depth + 1))), ..place },
                )?;
            }
            "list-item" => {
                let has_words = node
                    .children
                    .iter()
                    .find(|child| !child.name.is_empty())
                    .is_some_and(|first| first.name != "list");
                if let Some((style, depth)) = place.list.filter(|_| has_words) {
                    self.number(style, depth, node);
                }
                self.children(node, place)?;
            }
            "table" => self.children(
                node,
                Place { look: self.styles.look("table", node, place.look), list: None, ..place },
            )?,
            "table-row" => {
                let (row, mut starts) = (self.styles.look("table-row", node, place.look), Vec::new());
                for cell in node.children.iter().filter(|cell| cell.name.ends_with("table-cell")) {
                    let unseen =
                        hide_if(cell.name == "covered-table-cell" || node.is("visibility", "collapse"));
                    for _ in 0..cell
                        .number("number-columns-repeated")
                        .filter(|_| cell.find("table").is_none())
                        .unwrap_or(1)
                        .min(64)
                    {
                        starts.push(self.out.position()?);
                        self.children(
                            cell,
                            Place { look: self.styles.look("table-cell", cell, row), unseen, ..place },
                        )?;
                    }
                }
                self.out.join_row(&starts)?;
            }
            "note" | "annotation" => {
                let unseen = hide_if(place.look.hidden == Some(true));
                self.out.write(&citation(node), unseen);
                self.notes.push((node, unseen));
            }
            "control" => {
                if let Some(&control) = node.attribute("control").and_then(|id| self.controls.get(&id)) {
                    self.text(&format!(" {} ", control_text(control)), place);
                }
            }
            "image" => self
                .pictures
                .extend(node.attribute("href").filter(|_| self.out.part.is_none()).map(Cow::into_owned)),
            name if SHAPES.contains(&name) => {
                let is_off = ["x", "y"]
                    .iter()
                    .filter_map(|axis| points(&node.attribute(axis)?, 0.0))
                    .any(|at| at.abs() > 1200.0);
                let look =
                    Look { ground: self.styles.look("graphic", node, place.look).ground, ..Look::default() };
                let frame =
                    Place { look, unseen: place.unseen.or(is_off.then_some(OFF_PAGE)), ..Place::default() };
                if place.in_paragraph { self.boxes.push((node, frame)) } else { self.block(node, frame)? }
            }
            "tracked-changes" if node.child("changed-region").is_some() => {
                self.out.note("Tracked changes were read as accepted.")
            }
            "" | "tracked-changes" | "forms" | "ruby-text" | "number" | "script" | "binary-data" | "desc" => {
            }
            name if name.ends_with("-source") => {}
            _ => self.children(node, place)?,
        }
        Ok(())
    }

    fn number(&mut self, style: &'a Node<'a>, depth: usize, item: &Node) {
        let level =
            |depth: usize| style.children.iter().find(|level| level.number("level") == Some(depth + 1));
        let Some(own) = level(depth).filter(|own| own.attribute("num-format").is_some()) else {
            return self.out.mark_item(if style.name == "outline-style" { "" } else { BULLET });
        };
        let (counters, restart) = (
            self.counters.entry(style.attribute("name").unwrap_or_default()).or_default(),
            item.number("start-value"),
        );
        counters.count(depth, restart.or(own.number("start-value")).unwrap_or(1), restart.is_some());
        let first = (depth + 1).saturating_sub(own.number("display-levels").unwrap_or(1));
        let numbers = (first..=depth.min(9)).filter_map(|depth| {
            let format = level(depth)?.attribute("num-format").filter(|format| !format.is_empty())?;
            Some(spell(counters.at(depth).unwrap_or(1), &format))
        });
        let [prefix, suffix] =
            ["num-prefix", "num-suffix"].map(|name| own.attribute(name).unwrap_or_default());
        self.out.mark_item(format!("{prefix}{}{suffix}", numbers.collect::<Vec<_>>().join(".")).trim());
    }
}

fn control_text(control: &Node) -> String {
    let label = |node: &Node| node.attribute("label").unwrap_or_default().into_owned();
    let is_chosen = |node: &Node| node.is("current-state", "checked") || node.is_on("current-selected");
    match control.name {
        "checkbox" | "radio" => format!("{} {}", if is_chosen(control) { '☒' } else { '☐' }, label(control)),
        "listbox" => {
            control.all("option").filter(|option| is_chosen(option)).map(label).collect::<Vec<_>>().join(", ")
        }
        _ => control.attribute("current-value").map_or_else(|| label(control), Cow::into_owned),
    }
}

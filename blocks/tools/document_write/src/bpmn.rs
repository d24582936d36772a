//! BPMN 2.0, with its diagram. Ids are made from positions, since a map's own need not be XML names.

use countersign_graph::{Kind, Picture, Process, Rect};
use serde::Deserialize;

use crate::text::escaped;

/// Editors write the name of a pool, and of a lane, in a band this wide.
const BAND: usize = 30;
const MARGIN: usize = 40;

#[derive(Deserialize)]
pub struct Input {
    title: String,
    process: Process,
}

pub fn write(Input { title, process }: &Input) -> Result<String, String> {
    let picture = process.check().and_then(|()| process.picture()).map_err(|faults| {
        let faults = Vec::from_iter(faults.iter().map(ToString::to_string));
        format!("The process map cannot be followed: {}.", faults.join("; "))
    })?;
    let title = escaped(title);
    let (plane, pool) = match picture.lanes.is_empty() {
        true => ("Process", String::new()),
        false => (
            "Collaboration",
            format!(
                r#"<collaboration id="Collaboration"><participant id="Pool" name="{title}" processRef="Process"/></collaboration>"#
            ),
        ),
    };
    Ok(format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:bpmndi="http://www.omg.org/spec/BPMN/20100524/DI" xmlns:dc="http://www.omg.org/spec/DD/20100524/DC" xmlns:di="http://www.omg.org/spec/DD/20100524/DI" id="Definitions" targetNamespace="urn:countersign:process" exporter="Countersign">
{pool}
<process id="Process" name="{title}" isExecutable="false">
{}
</process>
<bpmndi:BPMNDiagram id="Diagram"><bpmndi:BPMNPlane id="Plane" bpmnElement="{plane}">
{}
</bpmndi:BPMNPlane></bpmndi:BPMNDiagram>
</definitions>
"#,
        elements(process, &picture).join("\n"),
        diagram(process, &picture).join("\n"),
    ))
}

fn name(label: &str) -> String {
    if label.trim().is_empty() { String::new() } else { format!(r#" name="{}""#, escaped(label)) }
}

/// `<tag>PREFIX_n</tag>` for the position of each item that is `wanted`.
fn references(tag: &str, prefix: &str, wanted: impl Iterator<Item = bool>) -> String {
    let positions = wanted.enumerate().filter(|&(_, wanted)| wanted);
    Vec::from_iter(positions.map(|(at, _)| format!("<{tag}>{prefix}_{at}</{tag}>"))).concat()
}

fn elements(process: &Process, Picture { lanes, lane_of, ends, .. }: &Picture<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    if !lanes.is_empty() {
        lines.push(r#"<laneSet id="Lanes">"#.to_owned());
        lines.extend(lanes.iter().enumerate().map(|(at, lane)| {
            let members = references("flowNodeRef", "Node", lane_of.iter().map(|&lane| lane == at));
            format!(r#"<lane id="Lane_{at}"{}>{members}</lane>"#, name(lane))
        }));
        lines.push("</laneSet>".to_owned());
    }
    lines.extend(process.nodes.iter().enumerate().map(|(at, node)| {
        let tag = match node.kind {
            Kind::Start => "startEvent",
            Kind::Task => "task",
            Kind::Decision => "exclusiveGateway",
            Kind::Parallel => "parallelGateway",
            Kind::End => "endEvent",
        };
        let incoming = references("incoming", "Flow", ends.iter().map(|&(_, to)| to == at));
        let outgoing = references("outgoing", "Flow", ends.iter().map(|&(from, _)| from == at));
        format!(r#"<{tag} id="Node_{at}"{}>{incoming}{outgoing}</{tag}>"#, name(&node.label))
    }));
    lines.extend(process.edges.iter().zip(ends).enumerate().map(|(at, (edge, (from, to)))| {
        let name = name(&edge.label);
        format!(r#"<sequenceFlow id="Flow_{at}"{name} sourceRef="Node_{from}" targetRef="Node_{to}"/>"#)
    }));
    lines
}

fn diagram(process: &Process, Picture { layout, lanes, .. }: &Picture<'_>) -> Vec<String> {
    let left = MARGIN + 2 * BAND;
    // `bands` widens it to the left.
    let bounds = |Rect { x, y, width, height }, bands: usize| {
        let (x, y, width) = (left + x - bands * BAND, MARGIN + y, width + bands * BAND);
        format!(r#"<dc:Bounds x="{x}" y="{y}" width="{width}" height="{height}"/>"#)
    };
    let label = |caption: Rect| match caption.height {
        0 => String::new(),
        _ => {
            let clear = Rect { y: caption.y + 4, height: caption.height - 4, ..caption };
            format!("<bpmndi:BPMNLabel>{}</bpmndi:BPMNLabel>", bounds(clear, 0))
        }
    };
    let shape = |id: &str, flag: &str, content: String| {
        format!(r#"<bpmndi:BPMNShape id="{id}_shape" bpmnElement="{id}"{flag}>{content}</bpmndi:BPMNShape>"#)
    };
    let mut lines = Vec::new();
    if !lanes.is_empty() {
        let whole = Rect { x: 0, y: 0, width: layout.size.width, height: layout.size.height };
        let lying = r#" isHorizontal="true""#;
        lines.push(shape("Pool", lying, bounds(whole, 2)));
        let lanes = layout.lanes.iter().enumerate();
        lines.extend(lanes.map(|(at, &lane)| shape(&format!("Lane_{at}"), lying, bounds(lane, 1))));
    }
    lines.extend(process.nodes.iter().zip(&layout.places).enumerate().map(|(at, (node, place))| {
        let marked = if node.kind == Kind::Decision { r#" isMarkerVisible="true""# } else { "" };
        shape(&format!("Node_{at}"), marked, bounds(place.shape, 0) + &label(place.caption))
    }));
    lines.extend(layout.routes.iter().enumerate().map(|(at, route)| {
        let point =
            |(x, y): &(usize, usize)| format!(r#"<di:waypoint x="{}" y="{}"/>"#, left + x, MARGIN + y);
        let content = Vec::from_iter(route.points.iter().map(point)).concat() + &label(route.caption);
        format!(r#"<bpmndi:BPMNEdge id="Flow_{at}_edge" bpmnElement="Flow_{at}">{content}</bpmndi:BPMNEdge>"#)
    }));
    lines
}

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use crate::*;

/// Such as `s>a a>d1 d1>e`. An id's first letter is its kind: start, decision, parallel, end or else task.
fn map(edges: &str) -> Process {
    let mut process = Process::default();
    for (from, to) in edges.split(' ').filter_map(|edge| edge.split_once('>')) {
        for id in [from, to] {
            let kinds = [('s', Kind::Start), ('d', Kind::Decision), ('p', Kind::Parallel), ('e', Kind::End)];
            let kind =
                kinds.iter().find(|(letter, _)| id.starts_with(*letter)).map_or(Kind::Task, |found| found.1);
            if process.nodes.iter().all(|node| node.id != id) {
                process.nodes.push(Node { id: id.into(), kind, label: id.into(), lane: String::new() });
            }
        }
        process.edges.push(Edge { from: from.into(), to: to.into(), label: to.into() });
    }
    process
}

fn faults(process: &Process) -> String {
    process.check().err().iter().flatten().map(|fault| format!("{fault}\n")).collect()
}

#[test]
fn each_fault_is_named_where_it_is() {
    for (edges, fault) in [
        ("a>e", "`nodes` must have exactly one start"),
        ("s>a s2>a a>e", "`nodes` must have exactly one start"),
        ("s>a", "`nodes` must have an end"),
        ("s>d d>s d>e", "`nodes.0` is the start"),
        ("s>e e>e2", "`nodes.1` is an end"),
        ("s>d d>a d>e", "`nodes.2` needs an edge that leaves it"),
        ("s>a a>e a>e2", "`nodes.1` has several ways out"),
        ("s>d d>e", "`nodes.1` neither branches nor joins"),
        ("s>d d>e d>e", "`nodes.1` is a decision"),
        ("s>e a>e", "`nodes.2` cannot be reached"),
        ("s>d d>e d>a a>a", "`nodes.3` has no way to an end"),
        ("s>d d>a d>b a>p b>p p>e", "`nodes.4` waits for all of its ways in"),
        ("s>p p>a p>b a>c b>c c>e", "`nodes.4` would run twice"),
    ] {
        let found = faults(&map(edges));
        assert!(found.starts_with(fault) && found.lines().count() == 1, "{edges}: {found}");
    }
    assert!(!faults(&map("s>a a>p p>e p>a")).is_empty());
    let mut process = map("s>a a>e");
    process.nodes.iter_mut().skip(1).for_each(|node| node.id = "a".into());
    assert_eq!(
        faults(&process),
        "`nodes.2.id` is the id of an earlier node too\n`edges.1.to` is not the id of a node\n"
    );
}

#[test]
fn a_map_with_too_many_orders_is_refused() {
    let wide = |count| map(&(0..count).fold("s>p p2>e".to_owned(), |all, n| format!("{all} p>a{n} a{n}>p2")));
    assert_eq!(wide(8).check(), Ok(()));
    assert!(faults(&wide(20)).contains("too much going on"));
}

/// Grows a sound map from `s>e`, by putting a task, a choice, a loop or a parallel pair in place of an edge.
fn grown(growth: &[(Index, usize)]) -> Vec<String> {
    let mut edges = vec!["s>e".to_owned()];
    for (number, (at, pattern)) in growth.iter().enumerate() {
        let edge = edges.swap_remove(at.index(edges.len()));
        let (from, to) = edge.split_once('>').unwrap();
        let pattern = match pattern {
            0 => "F>a# a#>T",
            1 => "F>d# d#>a# d#>b# a#>c# b#>c# c#>T",
            2 => "F>a# a#>d# d#>b# b#>a# d#>T",
            _ => "F>p# p#>a# p#>b# a#>pj# b#>pj# pj#>T",
        };
        let new = pattern.replace('#', &number.to_string()).replace('F', from).replace('T', to);
        edges.extend(new.split(' ').map(str::to_owned));
    }
    edges
}

fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x.max(b.x) < (a.x + a.width).min(b.x + b.width) && a.y.max(b.y) < (a.y + a.height).min(b.y + b.height)
}

/// The box around each stretch of the route.
fn stretches(route: &Route) -> impl Iterator<Item = Rect> {
    route.points.iter().zip(route.points.iter().skip(1)).map(|(a, b)| Rect {
        x: a.0.min(b.0),
        y: a.1.min(b.1),
        width: a.0.abs_diff(b.0),
        height: a.1.abs_diff(b.1),
    })
}

fn any_graph() -> impl Strategy<Value = (Vec<Shape>, Vec<Arrow>)> {
    let size = || (1..150usize, 1..90usize).prop_map(|(width, height)| Size { width, height });
    let caption = || prop::option::of(size()).prop_map(Option::unwrap_or_default);
    let shape =
        (size(), caption(), 0..3usize).prop_map(|(size, caption, lane)| Shape { size, caption, lane });
    (prop::collection::vec(shape, 1..14), prop::collection::vec((any::<(Index, Index)>(), caption()), 0..20))
        .prop_map(|(shapes, arrows)| {
            let arrow = |((from, to), caption): ((Index, Index), _)| Arrow {
                from: from.index(shapes.len()),
                to: to.index(shapes.len()),
                caption,
            };
            (shapes.clone(), arrows.into_iter().map(arrow).collect())
        })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 300, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_map_of_nested_blocks_passes_until_it_is_damaged(
        growth in prop::collection::vec((any::<Index>(), 0..4usize), 0..6),
        at: Index,
    ) {
        let sound = map(&grown(&growth).join(" "));
        prop_assert_eq!(sound.check(), Ok(()));

        let mut cut = sound.clone();
        cut.edges.remove(at.index(cut.edges.len()));
        prop_assert!(cut.check().is_err());

        // A split or a join that no longer matches its partner.
        for parallel in sound.nodes.iter().filter(|node| node.kind == Kind::Parallel) {
            let mut swapped = sound.clone();
            swapped.nodes.iter_mut().filter(|node| node.id == parallel.id).for_each(|node| node.kind = Kind::Decision);
            prop_assert!(swapped.check().is_err(), "{}", parallel.id);
        }
    }

    #[test]
    fn any_graph_is_laid_out_with_nothing_in_the_way((shapes, arrows) in any_graph()) {
        let Layout { size, places, routes, lanes } = Layout::of(&shapes, &arrows, 10).unwrap();
        for (shape, Place { shape: top, caption }) in shapes.iter().zip(&places) {
            let lane = lanes.get(shape.lane).unwrap();
            prop_assert!(lane.y < top.y && caption.y + caption.height < lane.y + lane.height);
        }
        let boxes = places.iter().flat_map(|place| [place.shape, place.caption]);
        let boxes = Vec::from_iter(boxes.chain(routes.iter().map(|route| route.caption)).filter(|one| one.width > 0));
        for (at, one) in boxes.iter().enumerate() {
            prop_assert!(one.x + one.width <= size.width && one.y + one.height <= size.height);
            prop_assert!(!boxes.iter().take(at).any(|other| overlap(one, other)));
        }
        for (arrow, route) in arrows.iter().zip(&routes) {
            let [from, to] = [arrow.from, arrow.to].map(|at| places.get(at).unwrap().shape);
            prop_assert_eq!(route.points.first(), Some(&(from.x + from.width, from.y + from.height / 2)));
            prop_assert_eq!(route.points.last(), Some(&(to.x, to.y + to.height / 2)));
            prop_assert!(route.points.iter().all(|&(x, y)| x <= size.width && y <= size.height));
            let strangers = arrows.iter().zip(&routes).filter(|(other, _)| other.from != arrow.from && other.to != arrow.to);
            let theirs = Vec::from_iter(strangers.flat_map(|(_, route)| stretches(route)));
            for line in stretches(route) {
                let crosses = |it: &Rect| {
                    line.x < it.x + it.width && it.x < line.x + line.width && line.y < it.y + it.height && it.y < line.y + line.height
                };
                prop_assert!(!boxes.iter().any(crosses), "{line:?}");
                // Arrows that share neither end may cross, but must not run on one line.
                let thick = |it: &Rect| Rect { width: it.width.max(1), height: it.height.max(1), ..*it };
                let alike = |it: &&Rect| (it.width == 0 && line.width == 0) || (it.height == 0 && line.height == 0);
                prop_assert!(!theirs.iter().filter(alike).any(|it| overlap(&thick(it), &thick(&line))), "{line:?}");
            }
        }
    }
}

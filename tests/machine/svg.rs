//! Diagrams as SVG: what is safe to inline, what the marks do, and that nothing overlaps.

use proptest::prelude::*;
use roxmltree::{Document, Node};
use statewise::graph::{Graph, State, Transition, Variant};
use statewise::order::AnyOrder;
use statewise::{Diagram, Workflow};

fn order() -> Diagram {
    Diagram::of::<AnyOrder>()
}

fn with_class<'a>(root: Node<'a, 'a>, class: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    let has = move |it: &Node| {
        it.attribute("class").is_some_and(|all| all.split(' ').any(|it| it == class))
    };
    root.descendants().filter(has)
}

#[test]
fn any_text_is_escaped_and_nothing_needs_a_lax_policy() {
    let (text, href) = ("<b class='x'>\"1\" & 2</b>", "/orders?a=1&b=\"<2>\"");
    let svg = order().badge("Failed", text).badge("Created", "\0").link("Failed", href).svg();
    let svg = Document::parse(&svg).unwrap();

    let badges: Vec<_> = with_class(svg.root(), "sw-badge-text").map(|it| it.text()).collect();
    assert_eq!(badges, [Some("\u{fffd}"), Some(text)]);
    assert_eq!(svg.descendants().find_map(|it| it.attribute("href")), Some(href));
    for element in svg.descendants().filter(Node::is_element) {
        let known = ["svg", "title", "g", "a", "rect", "circle", "path", "text"];
        assert!(known.contains(&element.tag_name().name()), "{element:?}");
        assert!(!element.has_attribute("style") && !element.has_attribute("id"), "{element:?}");
    }
    let title = svg.descendants().find(|it| it.has_tag_name("title")).unwrap();
    assert_eq!(title.text(), Some("Order: states and transitions"));
}

#[test]
fn only_web_addresses_become_links() {
    let links = |href| order().link("Failed", href).svg().contains("<a ");
    assert!(["/a:b", "?at=1:2", "#x", "orders", "HTTPS://example.com/"].into_iter().all(links));
    assert!(!["javascript:x", " JavaScript:x", "java\nscript:x", "data:,x"].into_iter().any(links));
}

#[test]
fn a_path_and_the_current_state_are_marked() {
    let svg = (order().current("Submitting"))
        .taken("Created", "StockReserved", "Created")
        .taken("Created", "SubmitRequested", "Submitting")
        .svg();
    let svg = Document::parse(&svg).unwrap();
    let marked = |class, attribute| {
        with_class(svg.root(), class).filter_map(|it| it.attribute(attribute)).collect::<Vec<_>>()
    };
    assert_eq!(marked("sw-current", "data-state"), ["Submitting"]);
    assert_eq!(marked("sw-visited", "data-state"), ["Created", "Submitting"]);
    assert_eq!(marked("sw-terminal", "data-state"), ["Fulfilled", "Cancelled"]);
    assert_eq!(marked("sw-taken", "data-to"), ["Submitting"]);
    let events = with_class(svg.root(), "sw-taken").filter(|it| it.has_tag_name("text"));
    let events: Vec<_> = events.filter_map(|it| it.text()).collect();
    assert_eq!(events, ["Submit requested", "↻ Stock reserved"]);
}

#[test]
fn unknown_names_mark_nothing() {
    let marked = order().badge("Gone", 1).link("Gone", "/").current("Gone");
    assert_eq!(marked.taken("Created", "Gone", "Failed").svg(), order().svg());
}

#[test]
fn nothing_overlaps_in_the_order() {
    assert_tidy(&order().badge("Submitted", "1,234,567").svg());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_overlaps_in_any_graph(
        parents in prop::collection::vec(0..100usize, 0..10),
        extra in prop::collection::vec((0..100usize, 0..100usize), 0..12),
        initial in 0..100usize,
    ) {
        let diagram = Diagram::new(graph(&parents, &extra, initial));
        assert_tidy(&diagram.svg());
        prop_assert_eq!(diagram.svg(), diagram.svg());
    }
}

/// A tree from the initial state, so that each state is reached, and then any other transitions.
fn graph(parents: &[usize], extra: &[(usize, usize)], initial: usize) -> &'static Graph {
    let (order, count) = (AnyOrder::GRAPH, parents.len() + 1);
    let tree = parents.iter().enumerate().map(|(child, parent)| (parent % (child + 1), child + 1));
    let transition = |(index, (from, to)): (usize, (usize, usize))| Transition {
        from: (from + initial) % count,
        to: Some((to + initial) % count),
        ..order.transitions[index % order.transitions.len()]
    };
    let transitions = tree.chain(extra.iter().copied()).enumerate().map(transition);
    let state = |index: usize| {
        let name = format!("State{}{index}", "Long".repeat(index % 4)).leak();
        let like = &order.states[index % order.states.len()];
        State { variant: Variant { name, ..like.variant }, ..*like }
    };
    Box::leak(Box::new(Graph {
        states: (0..count).map(state).collect::<Vec<_>>().leak(),
        initial: initial % count,
        transitions: transitions.collect::<Vec<_>>().leak(),
        answers: &[],
        ..*order
    }))
}

/// Checks that boxes and labels lie apart and on the canvas, and that no line runs through one.
fn assert_tidy(text: &str) {
    let svg = Document::parse(text).unwrap();
    let number = |node: Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let groups = with_class(svg.root(), "sw-state").chain(with_class(svg.root(), "sw-edge"));
    let areas: Vec<_> = (groups.map(|group| {
        let area = group.children().find(|it| it.has_tag_name("rect")).unwrap();
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|it| number(area, it));
        (group, x + 1.0..x + width - 1.0, y + 1.0..y + height - 1.0)
    }))
    .collect();
    let [width, height] = ["width", "height"].map(|it| number(svg.root_element(), it));
    for (index, (_, x, y)) in areas.iter().enumerate() {
        assert!(x.start > 0.0 && y.start > 0.0 && x.end < width && y.end < height, "{text}");
        for (_, other_x, other_y) in &areas[..index] {
            let apart = x.end < other_x.start || other_x.end < x.start;
            assert!(apart || y.end < other_y.start || other_y.end < y.start, "{text}");
        }
    }
    for line in with_class(svg.root(), "sw-line") {
        for (x, y) in points(line.attribute("d").unwrap()) {
            assert!((0.0..width).contains(&x) && (0.0..height).contains(&y), "{text}");
            let mut others = areas.iter().filter(|(group, ..)| line.parent() != Some(*group));
            assert!(!others.any(|it| it.1.contains(&x) && it.2.contains(&y)), "{x} {y} in {text}");
        }
    }
}

/// Points along a path of `M`, `V` and `C` commands.
fn points(path: &str) -> Vec<(f64, f64)> {
    let (mut points, mut at) = (Vec::new(), (0.0, 0.0));
    for command in path.split(['M', 'V', 'C']).skip(1) {
        let numbers: Vec<f64> = command.split(' ').map(|it| it.parse().unwrap()).collect();
        let curve = match numbers[..] {
            [x, y] => [(x, y); 4],
            [y] => [at, at, (at.0, y), (at.0, y)],
            [x1, y1, x2, y2, x, y] => [at, (x1, y1), (x2, y2), (x, y)],
            _ => panic!("{command} is not a known command"),
        };
        points.extend((0..=40).map(|step| {
            let (t, s) = (f64::from(step) / 40.0, 1.0 - f64::from(step) / 40.0);
            let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
            (curve.iter().zip(weights))
                .fold((0.0, 0.0), |sum, (it, w)| (sum.0 + it.0 * w, sum.1 + it.1 * w))
        }));
        at = curve[3];
    }
    points
}

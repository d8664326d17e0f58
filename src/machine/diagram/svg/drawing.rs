//! The markup of a picture that has been laid out.

use std::fmt::{self, Display, Formatter};

use super::super::picture::{Arrow, Kind, Line, Picture, Topic};
use super::Marks;
use super::layout::{Area, Layout, NAME_HEIGHT, START_HEIGHT};
use super::route::Stretch;
use super::text::{self, BADGE_GAP, Escaped, LINE_HEIGHT, LINE_SIZE, NAME_SIZE};

const PAPER: &str = "#ffffff";
const INK: &str = "#0f172a";
const PENCIL: &str = "#64748b";
const AMBER: &str = "#b45309";
const BLUE: &str = "#1d4ed8";

const HEAD_LENGTH: f64 = 8.0;

pub struct Drawing<'a> {
    pub picture: &'a Picture,
    pub layout: &'a Layout,
    pub marks: &'a Marks,
}

impl Display for Drawing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Layout { width, height, .. } = self.layout;
        let title = format!("{}: states and transitions", Escaped(&self.picture.title));
        // To a screen reader an image has no parts, which would hide the links.
        let role = if self.marks.links.is_empty() { "img" } else { "group" };
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="sw-diagram" role="{role}" aria-label="{title}" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" font-family="Helvetica, Arial, sans-serif" font-size="{LINE_SIZE}" text-anchor="middle">"#
        )?;
        writeln!(f, "<title>{title}</title>")?;
        writeln!(f, r#"<rect class="sw-background" width="100%" height="100%" fill="{PAPER}"/>"#)?;
        self.start(f)?;
        (0..self.picture.arrows.len()).try_for_each(|arrow| self.arrow(f, arrow))?;
        (0..self.picture.nodes.len()).try_for_each(|state| self.state(f, state))?;
        writeln!(f, "</svg>")
    }
}

impl Drawing<'_> {
    fn start(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let first = self.layout.boxes[self.picture.initial];
        let (x, y) = (first.x, first.top() - START_HEIGHT + 5.0);
        line(f, &[Stretch { x, start: y, end: first.top() }], (PENCIL, 1.2))?;
        writeln!(f, r#"<circle class="sw-head" cx="{x:.1}" cy="{y:.1}" r="6" fill="{PENCIL}"/>"#)
    }

    fn arrow(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let (arrow, label) = (&self.picture.arrows[index], self.layout.labels[index]);
        let ends = (arrow.from, arrow.to);
        let taken = arrow.lines.iter().any(|line| self.is_taken(ends, line));
        let main = self.is_main(arrow);
        let pen = match (taken, main) {
            (true, _) => (BLUE, 2.5),
            (_, true) => (INK, 2.5),
            _ => (PENCIL, 1.2),
        };
        let class = classes("sw-edge", &[(main, "sw-main"), (taken, "sw-taken")]);
        let [from, to] = [arrow.from, arrow.to].map(|it| Escaped(self.picture.nodes[it].name));
        writeln!(f, r#"<g class="{class}" data-from="{from}" data-to="{to}">"#)?;
        line(f, &self.layout.routes[index], pen)?;
        rectangle(f, "sw-background", label, format_args!(r#"fill="{PAPER}""#))?;
        self.lines(f, ends, &arrow.lines, label.x, label.top())?;
        writeln!(f, "</g>")
    }

    fn state(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let (node, area) = (&self.picture.nodes[index], self.layout.boxes[index]);
        let current = self.marks.current == Some(index);
        let visited = self.marks.taken.iter().any(|&(from, _, to)| index == from || index == to);
        let mut main_line = self.picture.arrows.iter().filter(|arrow| self.is_main(arrow));
        let main = main_line.any(|arrow| index == arrow.from || index == arrow.to);
        let flags = [
            (main, "sw-main"),
            (index == self.picture.initial, "sw-initial"),
            (node.kind != Kind::Passing, "sw-terminal"),
            (node.kind == Kind::Aborted, "sw-aborted"),
            (visited, "sw-visited"),
            (current, "sw-current"),
        ];
        let (fill, stroke, weight) = match node.kind {
            _ if current => ("#bfdbfe", BLUE, 2.5),
            _ if visited => ("#eff6ff", BLUE, 1.5),
            _ if main => ("#e0e7ff", INK, 1.2),
            Kind::Passing | Kind::Terminal => ("#f8fafc", PENCIL, 1.2),
            Kind::Aborted => ("#fee2e2", "#b91c1c", 1.2),
        };
        let link = self.marks.links.get(&index);
        if let Some(href) = link {
            writeln!(f, r#"<a href="{}">"#, Escaped(href))?;
        }
        let class = classes("sw-state", &flags);
        writeln!(f, r#"<g class="{class}" data-state="{}">"#, Escaped(node.name))?;
        let paint = format!(r#"fill="{fill}" stroke="{stroke}" stroke-width="{weight}""#);
        rectangle(f, "sw-box", area, format_args!(r#"rx="8" {paint}"#))?;
        if node.kind != Kind::Passing {
            let inner = Area { width: area.width - 7.0, height: area.height - 7.0, ..area };
            rectangle(f, "sw-box", inner, format_args!(r#"rx="5" {paint}"#))?;
        }
        self.heading(f, index)?;
        self.lines(f, (index, index), &node.notes, area.x, area.top() + NAME_HEIGHT - 7.0)?;
        writeln!(f, "</g>{}", if link.is_some() { "</a>" } else { "" })
    }

    /// The name of a state, with its badge to the right.
    fn heading(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let (title, area) = (&self.picture.nodes[index].title, self.layout.boxes[index]);
        let badge = self.marks.badges.get(&index).map(|it| (it, text::badge_width(it)));
        let x = area.x - badge.map_or(0.0, |(_, width)| f64::midpoint(BADGE_GAP, width));
        let y = area.top() + NAME_HEIGHT / 2.0;
        let font = format_args!(r#"fill="{INK}" font-size="{NAME_SIZE}" font-weight="bold""#);
        words(f, "sw-name", (x, y + 5.0), font, title)?;
        let Some((badge, width)) = badge else { return Ok(()) };
        let x = x + BADGE_GAP + f64::midpoint(text::name_width(title), width);
        let pill = Area { x, y, width, height: 18.0 };
        rectangle(f, "sw-badge", pill, format_args!(r#"rx="9" fill="{BLUE}""#))?;
        words(f, "sw-badge-text", (x, y + 4.0), format_args!(r#"fill="{PAPER}""#), badge)
    }

    fn lines(
        &self,
        f: &mut Formatter<'_>,
        ends: (usize, usize),
        lines: &[Line],
        x: f64,
        top: f64,
    ) -> fmt::Result {
        let mut baseline = top - 3.5;
        lines.iter().try_for_each(|line| {
            baseline += LINE_HEIGHT;
            let (class, fill, slant) = match line.topic {
                Topic::Event(_) if self.is_taken(ends, line) => ("sw-event sw-taken", BLUE, ""),
                Topic::Event(_) => ("sw-event", INK, ""),
                Topic::Guard => ("sw-guard", PENCIL, r#" font-style="italic""#),
                Topic::Deadline => ("sw-deadline", AMBER, ""),
            };
            words(f, class, (x, baseline), format_args!(r#"fill="{fill}"{slant}"#), &line.text)
        })
    }

    /// Beside the path of one instance, a second heavy line would only confuse.
    fn is_main(&self, arrow: &Arrow) -> bool {
        arrow.main && self.marks.taken.is_empty()
    }

    fn is_taken(&self, (from, to): (usize, usize), line: &Line) -> bool {
        matches!(line.topic, Topic::Event(event) if self.marks.taken.contains(&(from, event, to)))
    }
}

/// The head is a path of its own, since a marker would need an id.
fn line(f: &mut Formatter<'_>, route: &[Stretch], (colour, weight): (&str, f64)) -> fmt::Result {
    let (Some(first), Some(last)) = (route.first(), route.last()) else { return Ok(()) };
    let down = (last.end - first.start).signum();
    let neck = last.end - down * HEAD_LENGTH;
    let before_neck = |y: f64| if (neck - y) * down < 0.0 { neck } else { y };
    write!(f, r#"<path class="sw-line" d="M{:.1} {:.1}"#, first.x, first.start)?;
    for (one, next) in route.iter().zip(&route[1..]) {
        let (from, to) = (one.end, before_neck(next.start));
        let bend = f64::midpoint(from, to);
        write!(f, "V{from:.1}C{:.1} {bend:.1} {x:.1} {bend:.1} {x:.1} {to:.1}", one.x, x = next.x)?;
    }
    writeln!(f, r#"V{neck:.1}" fill="none" stroke="{colour}" stroke-width="{weight}"/>"#)?;
    let (x, tip) = (last.x, last.end);
    let corners = format!("M{x:.1} {tip:.1}L{:.1} {neck:.1}h9z", x - 4.5);
    writeln!(f, r#"<path class="sw-head" d="{corners}" fill="{colour}"/>"#)
}

fn rectangle(f: &mut Formatter<'_>, class: &str, area: Area, paint: impl Display) -> fmt::Result {
    let (x, y, Area { width, height, .. }) = (area.left(), area.top(), area);
    let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
    writeln!(f, r#"<rect class="{class}" {place} {paint}/>"#)
}

fn words(
    f: &mut Formatter<'_>,
    class: &str,
    (x, y): (f64, f64),
    paint: impl Display,
    text: &str,
) -> fmt::Result {
    writeln!(f, r#"<text class="{class}" x="{x:.1}" y="{y:.1}" {paint}>{}</text>"#, Escaped(text))
}

fn classes(always: &str, flags: &[(bool, &str)]) -> String {
    let set = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, class)| *class);
    std::iter::once(always).chain(set).collect::<Vec<_>>().join(" ")
}

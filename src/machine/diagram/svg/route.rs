//! The way of each arrow. It runs straight through a row, in its own lane, and bends only in the
//! empty gap between two rows. So it cannot cross a box or another arrow's label.

use super::super::picture::Arrow;
use super::layout::Area;

/// The stretches of an arrow, from its source to its target. A curve joins each to the next.
pub type Route = Vec<Stretch>;

/// A vertical piece of an arrow.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub x: f64,
    pub start: f64,
    pub end: f64,
}

/// The least room between two arrows on the side of a box, and between one and the corner.
const SPACING: f64 = 14.0;

/// `lanes` has, for each arrow, the centre of its lane in each row between its two boxes.
pub fn routes(
    arrows: &[Arrow],
    boxes: &[Area],
    labels: &[Area],
    lanes: &[Vec<(f64, f64)>],
) -> Vec<Route> {
    let half_row = |y: f64| {
        let row = boxes.iter().chain(labels).filter(|area| (area.y - y).abs() < 0.5);
        row.map(|area| area.height / 2.0).fold(0.0, f64::max)
    };
    let route = |(arrow, lane): (&Arrow, &Vec<(f64, f64)>)| {
        let (from, to) = (boxes[arrow.from], boxes[arrow.to]);
        let down = (to.y - from.y).signum();
        let across = |(x, y): (f64, f64)| {
            let half = down * half_row(y);
            Stretch { x, start: y - half, end: y + half }
        };
        let first =
            Stretch { start: from.y + down * from.height / 2.0, ..across((from.x, from.y)) };
        let last = Stretch { end: to.y - down * to.height / 2.0, ..across((to.x, to.y)) };
        [first].into_iter().chain(lane.iter().copied().map(across)).chain([last]).collect()
    };
    let mut routes: Vec<Route> = arrows.iter().zip(lanes).map(route).collect();
    for (state, area) in boxes.iter().enumerate() {
        for above in [true, false] {
            let mut ends = Vec::new();
            for (arrow, route) in arrows.iter().zip(&mut routes) {
                let (end, next) = match state {
                    _ if arrow.from == state => (0, route[1]),
                    _ if arrow.to == state => (route.len() - 1, route[route.len() - 2]),
                    _ => continue,
                };
                if (next.start < area.y) == above {
                    route[end].x = next.x;
                    ends.push(&mut route[end].x);
                }
            }
            spread(ends, area);
        }
    }
    routes
}

/// Moves the ends of arrows onto one side of a box, each as near to its lane as there is room.
fn spread(mut ends: Vec<&mut f64>, area: &Area) {
    ends.sort_by(|one, other| one.total_cmp(other));
    let gaps = ends.iter().fold(1.0, |gaps, _| gaps + 1.0);
    let spacing = SPACING.min(area.width / gaps);
    let mut limit = area.left();
    for end in &mut ends {
        limit = end.max(limit + spacing);
        **end = limit;
    }
    let mut limit = area.right();
    for end in ends.iter_mut().rev() {
        limit = end.min(limit - spacing);
        **end = limit;
    }
}

//! Line icons, each one path on a grid of 16.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub enum Icon {
    Alert,
    Arrow,
    Check,
    Clock,
    Cross,
    Dash,
    Letter,
    Lock,
    Pause,
    Play,
    Plus,
    Repeat,
    Search,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let path = match self {
            Self::Alert => "M8 2 14.5 13.5h-13ZM8 6.5v3M8 11.5v.01",
            Self::Arrow => "M3 8h10M9 4l4 4-4 4",
            Self::Check => "m3 8.5 3.5 3.5L13 4.5",
            Self::Clock => "M8 2a6 6 0 1 0 .01 0ZM8 5v3l2 1.5",
            Self::Cross => "m4 4 8 8M12 4l-8 8",
            Self::Dash => "M4 8h8",
            Self::Letter => "M2 3.5h12v9H2ZM2.5 4 8 9l5.5-5",
            Self::Lock => "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::Play => "M5 3.5v9L12.5 8Z",
            Self::Plus => "M8 3.5v9M3.5 8h9",
            Self::Repeat => "M13 8a5 5 0 1 1-1.7-3.75M12 1.5v3H9",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 .01 0ZM10.5 10.5 14 14",
        };
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(path) {} } }
    }
}

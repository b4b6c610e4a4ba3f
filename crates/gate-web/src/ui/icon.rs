//! Icons, drawn as strokes on a grid of 16.

use maud::{Markup, Render, html};

/// A path's data. A page may draw its own: `const PIN: Icon = Icon("M8 2v12");`.
#[derive(Clone, Copy)]
pub struct Icon(pub &'static str);

impl Render for Icon {
    fn render(&self) -> Markup {
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(self.0) {} } }
    }
}

macro_rules! icons {
    ($($name:ident $path:literal)+) => {
        #[allow(non_upper_case_globals, reason = "they read as the variants of an open enum")]
        impl Icon {
            $(pub const $name: Self = Self($path);)+
        }
    };
}

icons! {
    Alert "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1"
    ArrowRight "M3 8h10M9 4l4 4-4 4"
    Branch "M4.5 5.3v5.4M4.5 1.9a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M4.5 10.7a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M11.5 2.9a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M11.5 6.3c0 3-7 1.4-7 4.4"
    Check "M3 8.5 6.3 12 13 4.5"
    ChevronDown "M4.5 6.5 8 10l3.5-3.5"
    ChevronRight "M6.5 4.5 10 8l-3.5 3.5"
    Clock "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3"
    Close "M4 4l8 8M12 4l-8 8"
    Comment "M3.5 3h9a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H8l-3 2.5V11H3.5a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1"
    Commit "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M1.5 8h4M10.5 8h4"
    Copy "M6.5 5.5h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1M10.5 3.2a1 1 0 0 0-1-.7h-6a1 1 0 0 0-1 1v6a1 1 0 0 0 .7 1"
    Edit "M2.5 13.5l.7-3.2 7.6-7.6a1 1 0 0 1 1.4 0l1.1 1.1a1 1 0 0 1 0 1.4l-7.6 7.6zM9.5 4l2.5 2.5"
    Feature "M8 1.8 14 5 8 8.2 2 5zM2 8l6 3.2L14 8M2 11l6 3.2 6-3.2"
    File "M4.5 2H9l3.5 3.5V13a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1V3a1 1 0 0 1 1-1M9 2v3.5h3.5"
    Folder "M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z"
    Gate "M3 14V7a5 5 0 0 1 10 0v7M5.8 9.2l1.6 1.6 2.9-3.3"
    History "M2.3 9.5A5.9 5.9 0 1 0 2.8 5M2.3 2.3v3h3M8 5.2v3l2 1.3"
    Inbox "M2 9l1.7-5.3a1 1 0 0 1 1-.7h6.6a1 1 0 0 1 1 .7L14 9v3a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1zM2 9h3.5l1 1.7h3l1-1.7H14"
    Info "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.5V11M8 5.2v.1"
    Issue "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.2a.8.8 0 1 0 0 1.6.8.8 0 0 0 0-1.6"
    Key "M5.2 8a2.9 2.9 0 1 0 0 5.8 2.9 2.9 0 0 0 0-5.8M7.3 8.7 13.5 2.5M11 5l2 2"
    Keyboard "M2.5 4h11a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-11a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1M4.5 6.7h.1M8 6.7h.1M11.4 6.7h.1M5.5 9.5h5"
    List "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4h.1M2.5 8h.1M2.5 12h.1"
    Lock "M4.5 7h7a1 1 0 0 1 1 1v4.5a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1M5.5 7V5a2.5 2.5 0 0 1 5 0v2"
    LogOut "M6.5 2.5h-3a1 1 0 0 0-1 1v9a1 1 0 0 0 1 1h3M6.5 8h7M11 5.3 13.7 8 11 10.7"
    Memory "M8 1.8a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M3.4 10.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M12.6 10.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M7.2 5 4.2 10.5M8.8 5l3 5.5M5.1 12h5.8"
    Menu "M2.5 4h11M2.5 8h11M2.5 12h11"
    Milestone "M8 2l6 6-6 6-6-6z"
    Overview "M2.5 2.5h4.3v6H2.5zM9.2 2.5h4.3v2.8H9.2zM2.5 10.8h4.3v2.7H2.5zM9.2 7.6h4.3v5.9H9.2z"
    Play "M5 3l8 5-8 5z"
    Plus "M8 3v10M3 8h10"
    Retry "M13.5 9A5.6 5.6 0 1 1 12.8 5M13.3 2.2v3.1h-3.1"
    Review "M1.5 8C3 5 5.3 3.5 8 3.5S13 5 14.5 8C13 11 10.7 12.5 8 12.5S3 11 1.5 8M8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6"
    Scan "M2 5V3a1 1 0 0 1 1-1h2M11 2h2a1 1 0 0 1 1 1v2M14 11v2a1 1 0 0 1-1 1h-2M5 14H3a1 1 0 0 1-1-1v-2M4.5 8h7"
    Seal "M8 1.8a4.1 4.1 0 1 0 0 8.2 4.1 4.1 0 0 0 0-8.2M5.5 9.3 4.8 14.2 8 12.6l3.2 1.6-.7-4.9"
    Search "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.4 3.4"
    Settings "M2 4.5h6.3M11.7 4.5H14M2 11.5h2.3M7.7 11.5H14M10 2.8a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4M6 9.8a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4"
    Shield "M8 1.8l5.2 2v4.1c0 3-2.2 5.2-5.2 6.3-3-1.1-5.2-3.3-5.2-6.3V3.8zM5.9 8l1.5 1.5 2.7-3"
    Spark "M8 2c.5 3.6 2.4 5.5 6 6-3.6.5-5.5 2.4-6 6-.5-3.6-2.4-5.5-6-6 3.6-.5 5.5-2.4 6-6"
    Stop "M5 4h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1"
    Terminal "M3 2.5h10a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1M4.8 6l2 2-2 2M8.7 10.2h2.5"
    Theme "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5.5l3-2.5M8 9l5-4M8 12.5 14 7.7"
    Timeline "M1.8 6h4v4h-4zM10.2 2h4v4h-4zM10.2 10h4v4h-4zM5.8 8H8M10.2 4H8v8h2.2"
    Trash "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 8.1a1 1 0 0 0 1 .9h4.8a1 1 0 0 0 1-.9l.6-8.1"
}

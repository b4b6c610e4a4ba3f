//! What a page's module declares, and what it answers with.

use gate_app::Engine;
use gate_schema::Result;
use maud::Markup;

use crate::{Request, Visit, shell, ui::Icon};

/// One entry of the navigation, and the routes under it.
pub struct Section {
    /// Its pages load `assets/pages/NAME.css` and `assets/pages/NAME.js`.
    pub name: &'static str,
    pub label: &'static str,
    pub icon: Icon,
    /// `g` and then this key goes to it.
    pub key: char,
    pub place: Place,
    /// The number beside its label. It is asked on every page, so it must be quick.
    pub count: Option<fn(&Visit) -> Result<usize>>,
    /// The navigation links to the first.
    pub routes: &'static [Route],
}

/// Its group in the navigation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Across projects.
    Top,
    Work,
    Plan,
    Record,
    Unlisted,
}

pub struct Route {
    /// Each `{name}` is a parameter. `{projectId}` also selects the project of the visit.
    pub path: &'static str,
    pub render: fn(&Visit) -> Result<Reply>,
}

pub enum Reply {
    /// Shown inside the shell.
    Page(Box<Page>),
    /// HTML as it is: a fragment for a script to insert.
    Html(Markup),
    /// Sent under a policy that runs nothing in it.
    File {
        media_type: &'static str,
        bytes: Vec<u8>,
    },
    Redirect(String),
}

pub struct Page {
    pub(crate) title: String,
    pub(crate) body: Markup,
    /// Each label and address, between the project and the title.
    pub(crate) trail: Vec<(String, String)>,
    pub(crate) actions: Option<Markup>,
    pub(crate) full_width: bool,
    pub(crate) follows_output: bool,
    /// Other sections whose styles it needs.
    pub(crate) styles: Vec<&'static str>,
}

impl Page {
    /// The shell shows `title` as the page's only `h1`.
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self {
            title: title.into(),
            body,
            trail: Vec::new(),
            actions: None,
            full_width: false,
            follows_output: false,
            styles: Vec::new(),
        }
    }

    /// Adds a link before the title.
    #[must_use]
    pub fn under(mut self, label: impl Into<String>, href: impl Into<String>) -> Self {
        self.trail.push((label.into(), href.into()));
        self
    }

    /// The buttons at the right of the title.
    #[must_use]
    pub fn actions(self, actions: Markup) -> Self {
        Self { actions: Some(actions), ..self }
    }

    /// With no margins, and no limit on its width.
    #[must_use]
    pub fn full_width(self) -> Self {
        Self { full_width: true, ..self }
    }

    /// Rendered again for agents' output too, and not only for the other events.
    #[must_use]
    pub fn follows_output(self) -> Self {
        Self { follows_output: true, ..self }
    }

    /// Also loads another section's styles, to show its components.
    #[must_use]
    pub fn styled_like(mut self, section: &'static str) -> Self {
        self.styles.push(section);
        self
    }
}

impl From<Page> for Reply {
    fn from(page: Page) -> Self {
        Self::Page(Box::new(page))
    }
}

impl Route {
    /// A page comes back as the HTML of a whole document.
    pub fn answer(&self, section: &Section, engine: &Engine, request: Request) -> Result<Reply> {
        let visit = Visit::new(engine, request)?;
        Ok(match (self.render)(&visit)? {
            Reply::Page(page) => Reply::Html(shell::around(&visit, section, &page)?),
            reply => reply,
        })
    }
}

//! The layout of an instruction file: the user's section, Gate's, and whatever surrounds them.

use gate_schema::events::InstructionStatus;

/// In the order in which they must come. Each counts only on a line of its own.
const MARKERS: [&str; 4] = [
    "<!-- GATE:USER:START -->",
    "<!-- GATE:USER:END -->",
    "<!-- GATE:MANAGED:START -->",
    "<!-- GATE:MANAGED:END -->",
];
const BOM: char = '\u{feff}';

pub const MANAGED_RULES: &str = "\
## Working with Gate

- Before you read around, ask Gate's Memory: `memory_search`, `memory_impact`, `memory_query`.
- Read the timeline with `timeline_get`, and keep to your step.
- Stay in the worktree that you were given.
- Report what you ran with `gate_submit_evidence`.
- Never approve, merge or push. A person does that.";

/// Its texts have LF line ends, whatever the file has.
#[derive(Debug)]
pub struct Layout {
    pub status: InstructionStatus,
    pub user: String,
    pub managed: String,
    /// Before, between and after the sections, as whole lines.
    around: [String; 3],
    has_bom: bool,
    has_crlf: bool,
}

impl Layout {
    pub fn parse(file: Option<&str>) -> Self {
        let raw = file.unwrap_or_default();
        let text = raw.trim_start_matches(BOM).replace("\r\n", "\n");
        let (mut found, mut pieces) = (Vec::new(), vec![String::new()]);
        for line in text.split_inclusive('\n') {
            match marker(line) {
                Some(marker) => {
                    found.push(marker);
                    pieces.push(String::new());
                }
                None => pieces[found.len()].push_str(line),
            }
        }
        let mut layout = Self {
            status: InstructionStatus::Corrupt,
            user: String::new(),
            managed: String::new(),
            around: ["", "\n", ""].map(str::to_owned),
            has_bom: raw.starts_with(BOM),
            has_crlf: raw.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')),
        };
        match (&found[..], &pieces[..]) {
            ([], _) => {
                layout.status =
                    file.map_or(InstructionStatus::Missing, |_| InstructionStatus::Untracked);
                layout.user = text;
            }
            ([0, 1, 2, 3], [before, user, between, managed, after]) => {
                layout.status = InstructionStatus::Valid;
                (layout.user, layout.managed) = (section(user), section(managed));
                layout.around = [before, between, after].map(String::clone);
            }
            // With the markers in doubt, only what is certainly Gate's is not the user's.
            _ => layout.user = pieces.concat().replace(MANAGED_RULES, "").trim_matches('\n').into(),
        }
        layout
    }

    /// All that the user wrote, inside their section or not.
    pub fn user_text(&self) -> String {
        let [before, between, after] = &self.around;
        let pieces = [before, &self.user, between, after].map(|piece| piece.trim_matches('\n'));
        pieces.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// The file with this text in the user's section, and today's rules in Gate's.
    pub fn render(&self, user: &str) -> String {
        let ([before, between, after], [open, close, begin, end]) = (&self.around, MARKERS);
        let user = user.replace("\r\n", "\n");
        let text = format!(
            "{before}{open}\n{user}\n{close}\n{between}{begin}\n{MANAGED_RULES}\n{end}\n{after}"
        );
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        if self.has_bom { format!("{BOM}{text}") } else { text }
    }
}

pub fn has_marker(text: &str) -> bool {
    text.lines().any(|line| marker(line).is_some())
}

fn marker(line: &str) -> Option<usize> {
    MARKERS.iter().position(|marker| *marker == line.trim())
}

fn section(lines: &str) -> String {
    lines.strip_suffix('\n').unwrap_or(lines).to_owned()
}

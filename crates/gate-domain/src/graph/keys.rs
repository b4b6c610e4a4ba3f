//! Keys for a plan's nodes that the timeline does not use yet.

use std::collections::BTreeSet;

use gate_schema::{Node, NodeKind};

/// Leaves room for a number within the limit on a key.
const STEM_CHARACTERS: usize = 180;

struct Taken(BTreeSet<String>);

impl Taken {
    fn by(nodes: &[Node]) -> Self {
        Self(nodes.iter().map(|node| node.key.clone()).collect())
    }

    /// The first that is free of `stem` followed by a number from `first` on.
    fn numbered(&mut self, stem: &str, first: usize) -> String {
        let stem: String = stem.chars().take(STEM_CHARACTERS).collect();
        let mut keys = (first..).map(|number| format!("{stem}{number}"));
        keys.find(|key| self.0.insert(key.clone())).unwrap_or_default()
    }

    /// `M1` if it is free, else `M2`. `API` becomes `API-2`.
    fn like(&mut self, key: &str) -> String {
        if key.chars().count() <= STEM_CHARACTERS && self.0.insert(key.to_owned()) {
            return key.to_owned();
        }
        match key.trim_end_matches(|character: char| character.is_ascii_digit()) {
            stem if stem == key => self.numbered(&format!("{stem}-"), 2),
            stem => self.numbered(stem, 1),
        }
    }
}

/// A step named after its milestone follows it: with `M1` taken, `M1.2` becomes `M2.2`.
pub fn make_unique(added: &mut [Node], present: &[Node]) {
    let (mut taken, mut renamed) = (Taken::by(present), Vec::new());
    for milestone in added.iter_mut().filter(|node| node.kind == NodeKind::Milestone) {
        let key = taken.like(&milestone.key);
        renamed.push((
            milestone.id.clone(),
            std::mem::replace(&mut milestone.key, key.clone()),
            key,
        ));
    }
    for step in added.iter_mut().filter(|node| node.kind == NodeKind::Step) {
        let parent = renamed.iter().find(|(id, ..)| step.parent_id.as_ref() == Some(id));
        let following = parent.and_then(|(_, old, new)| {
            let rest = step.key.strip_prefix(old.as_str())?;
            rest.starts_with(['.', '-']).then(|| format!("{new}{rest}"))
        });
        step.key = taken.like(following.as_ref().unwrap_or(&step.key));
    }
}

/// `M1-3` and on, for a milestone `M1` that has two steps.
pub fn count_on(steps: &mut [Node], milestone: &Node, present: &[Node]) {
    let children =
        present.iter().filter(|node| node.parent_id.as_ref() == Some(&milestone.id)).count();
    let mut taken = Taken::by(present);
    for (step, number) in steps.iter_mut().zip(children + 1..) {
        step.key = taken.numbered(&format!("{}-", milestone.key), number);
    }
}

//! The search for what names mean, on behalf of one file.
//!
//! Nothing that depends on facts is remembered from one file to the next. So a file's edges do not
//! depend on what was resolved before it, and the files that it read are all noted.

use gate_facts::{Import, Name, Origin, Role, Symbol, SymbolId, SymbolKind, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::Rules;
use super::files::{FileId, Files};
use super::unit::Unit;

/// Of re-exports, base classes and the like, in one chain.
const MAX_DEPTH: usize = 64;
/// Questions asked and imports searched for one file. Real files need some thousands.
const MAX_WORK: usize = 2_000_000;
/// A name with more meanings than this is ambiguous whatever they are.
const MAX_MEANINGS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Entity<'r> {
    Module(FileId),
    Symbol(FileId, SymbolId),
    /// A package that is no file: a folder.
    Package(&'r str),
    /// Something outside the repository. It still hides, and clashes with, other meanings.
    External,
}

/// The meanings of a name. It is ambiguous if they differ.
pub(super) type Found<'r> = Vec<Entity<'r>>;

/// The namespace to look in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Want {
    Any,
    /// A segment before the last.
    Qualifier,
    Use(Role),
}

impl Want {
    /// What is wanted of a segment, when `self` is wanted of the whole name.
    pub fn of_segment(self, is_last: bool) -> Self {
        if is_last { self } else { Self::Qualifier }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question<'r> {
    Member(Entity<'r>, &'r str, Want),
    /// As `Member`, among what other modules may see.
    PublicMember(Entity<'r>, &'r str, Want),
    Outer(FileId, Option<SymbolId>, &'r str, Want),
    ModuleValue(FileId),
}

pub(super) struct Lookup<'r> {
    pub files: &'r Files,
    pub rules: &'r dyn Rules,
    reads: FxHashSet<FileId>,
    /// Each answer, and whether it is final. An open question has an empty answer that is not.
    answers: FxHashMap<Question<'r>, (Found<'r>, bool)>,
    /// The answers that met a cycle. They hold only until the outermost question is answered.
    provisional: Vec<Question<'r>>,
    met_cycle: bool,
    depth: usize,
    work: usize,
}

impl<'r> Lookup<'r> {
    pub fn new(files: &'r Files, rules: &'r dyn Rules) -> Self {
        Self {
            files,
            rules,
            reads: FxHashSet::default(),
            answers: FxHashMap::default(),
            provisional: Vec::new(),
            met_cycle: false,
            depth: 0,
            work: 0,
        }
    }

    pub fn into_reads(self) -> impl Iterator<Item = FileId> {
        self.reads.into_iter()
    }

    pub fn unit(&mut self, file: FileId) -> Option<&'r Unit> {
        self.reads.insert(file);
        self.files.unit(file)
    }

    pub fn symbol(&mut self, entity: Entity<'r>) -> Option<&'r Symbol> {
        let Entity::Symbol(file, id) = entity else { return None };
        Some(self.unit(file)?.facts.symbol(id))
    }

    /// Counts work, and says whether the file is still within its allowance.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work += work;
        self.work <= MAX_WORK
    }

    /// The imports of all of a module's members that stand directly in `within`.
    pub fn globs(&mut self, file: FileId, within: Option<SymbolId>) -> Vec<&'r Import> {
        let globs: Vec<_> = self.unit(file).into_iter().flat_map(|it| it.globs(within)).collect();
        self.spend(globs.len());
        globs
    }

    /// Answers a question once. Every recursion goes through here, which bounds it.
    pub fn ask(
        &mut self,
        question: Question<'r>,
        answer: impl FnOnce(&mut Self) -> Found<'r>,
    ) -> Found<'r> {
        if !self.spend(1) || self.depth == MAX_DEPTH {
            self.met_cycle = true;
            return vec![Entity::External];
        }
        if let Some((found, is_final)) = self.answers.get(&question) {
            self.met_cycle |= !is_final;
            return found.clone();
        }
        self.answers.insert(question, (Found::new(), false));
        let met_cycle_before = std::mem::take(&mut self.met_cycle);
        self.depth += 1;
        let mut found = answer(self);
        self.depth -= 1;
        found.sort_unstable();
        found.dedup();
        if found.len() > MAX_MEANINGS {
            found = vec![Entity::External];
        }
        if self.depth == 0 {
            self.met_cycle = false;
            self.provisional.drain(..).for_each(|question| _ = self.answers.remove(&question));
        } else if self.met_cycle {
            self.provisional.push(question);
        }
        self.answers.insert(question, (found.clone(), !self.met_cycle));
        self.met_cycle |= met_cycle_before && self.depth > 0;
        found
    }

    pub fn member(&mut self, parent: Entity<'r>, name: &'r str, want: Want) -> Found<'r> {
        if parent == Entity::External {
            return vec![Entity::External];
        }
        let question = Question::Member(parent, name, want);
        self.ask(question, |lookup| lookup.rules.member(lookup, parent, name, want))
    }

    pub fn outer(
        &mut self,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let (within, want) =
            if self.rules.has_one_scope() { (None, Want::Any) } else { (within, want) };
        let question = Question::Outer(file, within, name, want);
        self.ask(question, |lookup| lookup.rules.outer(lookup, file, within, name, want))
    }

    pub fn import(&mut self, file: FileId, import: &'r Import, want: Want) -> Found<'r> {
        self.rules.import(self, file, import, want)
    }

    pub fn module_value(&mut self, file: FileId) -> Found<'r> {
        self.ask(Question::ModuleValue(file), |lookup| lookup.rules.module_value(lookup, file))
    }

    /// The entity, or for a module the value that stands for it.
    pub fn as_value(&mut self, entity: Entity<'r>) -> Option<Entity<'r>> {
        let Entity::Module(file) = entity else { return Some(entity) };
        let found = self.module_value(file);
        self.only(&found)
    }

    /// The one meaning of a name. Declarations of one name side by side, such as a property's
    /// getter and setter, count as the first of them.
    pub fn only(&mut self, found: &[Entity<'r>]) -> Option<Entity<'r>> {
        let (&first, others) = found.split_first()?;
        let has_overloads = self.rules.has_overloads();
        let mut place = |entity| {
            let (Entity::Symbol(file, _), Some(symbol)) = (entity, self.symbol(entity)) else {
                return None;
            };
            let is_overload = has_overloads && symbol.kind == SymbolKind::Method;
            (!is_overload).then_some((file, symbol.parent, &symbol.owner, &symbol.name))
        };
        let is_same =
            |&other| other == first || place(first).is_some_and(|at| place(other) == Some(at));
        others.iter().all(is_same).then_some(first)
    }

    /// The meanings of each segment of a name, as far as they are known.
    pub fn steps(
        &mut self,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r Name,
        want: Want,
    ) -> Vec<Found<'r>> {
        let segments: Vec<_> = name.path.split('.').collect();
        let first_want = want.of_segment(segments.len() == 1);
        let first = match (name.origin, self.unit(file)) {
            (Origin::Outer, _) => self.outer(file, within, segments[0], first_want),
            (Origin::Symbol(id), _) => vec![Entity::Symbol(file, id)],
            (Origin::Import(id), Some(unit)) => {
                self.import(file, unit.facts.import(id), first_want)
            }
            _ => vec![Entity::External],
        };
        if first.is_empty() {
            let last = self.rules.unbound(self, file, &name.path, want);
            return [vec![first; segments.len() - last.len()], last].concat();
        }
        self.descend(first, &segments[1..], want)
    }

    /// `first`, then the meanings of each further segment.
    pub fn descend(&mut self, first: Found<'r>, rest: &[&'r str], want: Want) -> Vec<Found<'r>> {
        let mut steps = vec![first];
        for (at, segment) in rest.iter().enumerate() {
            let found = match self.only(&steps[at]) {
                Some(parent) => self.member(parent, segment, want.of_segment(at + 1 == rest.len())),
                None if steps[at].is_empty() => Found::new(),
                None => vec![Entity::External],
            };
            steps.push(found);
        }
        steps
    }

    /// The meanings of a whole name.
    pub fn name(
        &mut self,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r Name,
        want: Want,
    ) -> Found<'r> {
        self.steps(file, within, name, want).pop().unwrap_or_default()
    }

    /// The symbols that are declared as `name` in `parent`, or there for the type `owner`.
    pub fn symbols(
        &mut self,
        file: FileId,
        (parent, owner): (Option<SymbolId>, Option<&str>),
        name: &str,
        want: Want,
    ) -> Found<'r> {
        let symbols = self.unit(file).into_iter().flat_map(|it| it.symbols(parent, owner, name));
        let wanted = symbols.filter(|(_, symbol)| self.rules.accepts(want, symbol.kind));
        wanted.take(MAX_MEANINGS + 1).map(|(id, _)| Entity::Symbol(file, id)).collect()
    }

    /// What the symbols and imports directly in `parent` make of a name.
    pub fn declared(
        &mut self,
        file: FileId,
        parent: Option<SymbolId>,
        name: &str,
        want: Want,
    ) -> Found<'r> {
        self.declared_if(file, parent, name, want, |_| true)
    }

    pub fn declared_if(
        &mut self,
        file: FileId,
        parent: Option<SymbolId>,
        name: &str,
        want: Want,
        is_visible: impl Fn(Visibility) -> bool,
    ) -> Found<'r> {
        let mut found = self.symbols(file, (parent, None), name, want);
        found.retain(|&entity| self.symbol(entity).is_some_and(|it| is_visible(it.visibility)));
        for import in self.unit(file).into_iter().flat_map(|it| it.imports(parent, Some(name))) {
            if is_visible(import.visibility) {
                found.extend(self.import(file, import, want));
            }
        }
        found
    }

    /// A member that a type declares, in its body or beside it.
    pub fn own_member(&mut self, of: Entity<'r>, name: &str, want: Want) -> Found<'r> {
        let (Entity::Symbol(file, id), Some(symbol)) = (of, self.symbol(of)) else {
            return Found::new();
        };
        let mut found = self.symbols(file, (Some(id), None), name, want);
        found.extend(self.symbols(file, (symbol.parent, Some(&symbol.name)), name, want));
        found
    }

    /// The base at a place in a type's list, if the repository declares it.
    pub fn base(&mut self, of: Entity<'r>, place: usize) -> Option<Entity<'r>> {
        let (Entity::Symbol(file, _), symbol) = (of, self.symbol(of)?) else { return None };
        let meanings = self.name(file, symbol.parent, symbol.bases.get(place)?, Want::Qualifier);
        let base = self.only(&meanings).and_then(|base| self.as_value(base));
        base.filter(|base| matches!(base, Entity::Symbol(..)))
    }

    /// A member that a type declares or inherits. Bases after an unknown one are not searched,
    /// since it may hide them.
    pub fn type_member(&mut self, of: Entity<'r>, name: &'r str, want: Want) -> Found<'r> {
        let mut found = self.own_member(of, name, want);
        if !found.is_empty() {
            return found;
        }
        for place in 0.. {
            let Some(base) = self.base(of, place) else { break };
            let own = self.own_member(base, name, want);
            if found.is_empty() && !own.is_empty() {
                return own;
            }
            found.extend(self.member(base, name, want));
        }
        found
    }
}

//! Answers a question from the index alone, in statements that each cite a location.

use std::collections::HashSet;

use gate_projection_memory::{Edge, EdgeType, Node, NodeKey, NodeType};
use gate_schema::{Int, ProjectId, Result, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Memory,
    explain::identify,
    question::{Asked, Direction},
    search::Hit,
    tokens::{self, CHARACTERS_PER_TOKEN},
    views::{Origin, ShortEdge},
};
use crate::{
    Explain,
    catalogue::{Access, Call, Method, Operation},
    count,
};

const HITS: usize = 12;
/// The hits whose edges are stated too.
const BEST_HITS: usize = 5;
const EDGES_PER_HIT: usize = 3;
/// Of dependents, or of dependencies.
const MAX_LISTED: usize = 20;
const STATEMENTS_IN_ANSWER: usize = 4;

pub(super) fn operations() -> Vec<Operation> {
    let summary = "Answer a question about the code with cited statements, within a token budget.";
    vec![
        Operation::read("memory_query", summary, query)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/memory/query", 200)
            .parameters_are(&[("question", "q")]),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Question {
    question: Text<1, 2000>,
    /// In tokens. 2000 by default.
    budget: Option<Int<256, 32_000>>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub project_id: ProjectId,
    pub question: String,
    /// The first statements.
    pub answer: String,
    pub statements: Vec<Statement>,
    pub citations: Vec<Citation>,
    pub edges: Vec<ShortEdge>,
    pub token_budget: usize,
    /// Of this whole reply.
    pub estimated_tokens: usize,
    pub truncated: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub text: String,
    pub node_ids: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Citation {
    pub node_id: String,
    #[serde(rename = "type")]
    pub node_type: NodeType,
    pub name: String,
    pub path: String,
    pub source_path: String,
    pub source_location: String,
    pub origin: Origin,
    pub relevance: f64,
    pub reasons: Vec<String>,
}

/// A statement, and what bears it out.
struct Finding {
    text: String,
    nodes: Vec<Node>,
    edge: Option<Edge>,
    relevance: f64,
    reasons: Vec<String>,
}

fn query(call: &Call, Question { question, budget }: Question) -> Result<Answer> {
    let (memory, budget) = (call.memory()?, budget.map_or(2000, Int::as_usize));
    let findings = memory.findings(&question)?;
    let nothing = match findings.len() {
        0 => "Nothing in the index matches.",
        _ => "The budget is too small for any statement.",
    };
    let mut answer = Answer {
        project_id: memory.project,
        question: tokens::shorten(&question, budget * CHARACTERS_PER_TOKEN / 4),
        answer: nothing.to_owned(),
        statements: Vec::new(),
        citations: Vec::new(),
        edges: Vec::new(),
        token_budget: budget,
        // No later value has more digits.
        estimated_tokens: budget,
        truncated: false,
    };
    for finding in &findings {
        let mut longer = answer.clone();
        longer.add(&memory, finding)?;
        if tokens::estimate(&longer)? <= budget {
            answer = longer;
            continue;
        }
        // A statement's text has its location, so it can stand without its citations.
        (longer.citations, longer.edges) = (answer.citations.clone(), answer.edges.clone());
        if answer.statements.is_empty() && tokens::estimate(&longer)? <= budget {
            answer = longer;
        }
        answer.truncated = true;
        break;
    }
    answer.estimated_tokens = tokens::estimate(&answer)?;
    Ok(answer)
}

impl Answer {
    fn add(&mut self, memory: &Memory, finding: &Finding) -> Result<()> {
        let shown: Vec<_> = finding.nodes.iter().map(|node| memory.show(node)).collect();
        let node_ids = shown.iter().map(|node| node.id.clone()).collect();
        self.statements.push(Statement { text: finding.text.clone(), node_ids });
        let first = self.statements.iter().take(STATEMENTS_IN_ANSWER);
        self.answer = first.map(|statement| statement.text.as_str()).collect::<Vec<_>>().join(" ");
        for node in shown {
            if self.citations.iter().all(|cited| cited.node_id != node.id) {
                self.citations.push(Citation {
                    node_id: node.id,
                    node_type: node.node_type,
                    name: node.name,
                    path: node.path,
                    source_path: node.source_path,
                    source_location: node.source_location,
                    origin: node.provenance.origin,
                    relevance: finding.relevance,
                    reasons: finding.reasons.clone(),
                });
            }
        }
        if let Some(edge) = &finding.edge {
            self.edges.push(memory.show_edge(edge)?.into());
        }
        Ok(())
    }
}

impl Memory<'_> {
    /// Most telling first.
    fn findings(&self, question: &str) -> Result<Vec<Finding>> {
        let asked = Asked::of(question);
        let named = match asked.direction.and(asked.name()) {
            Some(name) => self.seeds_named(name)?,
            None => Vec::new(),
        };
        let hits = self.search(&asked.subject(), None, HITS)?;
        let along = |hit: &Hit, nodes: &[Node], place: &str| match asked.direction {
            Some(Direction::Dependents) => self.impact_findings(hit, nodes, place),
            Some(Direction::Dependencies) => self.dependency_findings(hit, nodes, place),
            None => Ok(Vec::new()),
        };
        let Some((best, others)) = hits.split_first() else { return Ok(Vec::new()) };
        let (good, rest) = others.split_at(others.len().min(BEST_HITS - 1));

        let mut findings = Vec::new();
        if let Some(first) = named.first() {
            let hit = Hit {
                node: first.node.clone(),
                matched: first.matched.clone(),
                symbols: Vec::new(),
            };
            let nodes: Vec<_> = named.iter().map(|seed| seed.node.clone()).collect();
            let place = if named.len() == 1 {
                hit.node.location()
            } else {
                format!("{} and {} more", hit.node.location(), named.len() - 1)
            };
            findings.push(finding_of_hit(&hit));
            findings.extend(along(&hit, &nodes, &place)?);
        }
        findings.push(finding_of_hit(best));
        if named.is_empty() {
            let nodes: Vec<_> = best.symbols.iter().take(1).chain([&best.node]).cloned().collect();
            findings.extend(along(best, &nodes, &best.node.location())?);
        }
        findings.extend(good.iter().map(finding_of_hit));
        for hit in std::iter::once(best).chain(good) {
            findings.extend(self.edge_findings(hit)?);
        }
        findings.extend(rest.iter().map(finding_of_hit));
        let mut stated = HashSet::new();
        findings.retain(|finding| stated.insert(finding.text.clone()));
        Ok(findings)
    }

    fn impact_findings(&self, hit: &Hit, changed: &[Node], place: &str) -> Result<Vec<Finding>> {
        let changed: Vec<_> = changed.iter().map(Node::key).collect();
        let reached = self.topology()?.dependents(&changed).explain()?;
        let tests = reached.iter().filter(|dependent| dependent.is_test).count();
        let (others, tests) =
            (count(reached.len() - tests, "other file"), count(tests, "test file"));
        let text = format!("A change to {place} reaches {others} and {tests}.");
        let mut findings =
            vec![Finding { text, nodes: vec![hit.node.clone()], ..finding_of_hit(hit) }];
        for dependent in reached.iter().take(MAX_LISTED) {
            let (why, edge) = self.why_reached(dependent)?;
            let used = edge.iter().map(|edge| edge.target.clone());
            let keys = [NodeKey::File(dependent.file)].into_iter().chain(used);
            let nodes = keys.map(|key| self.node(&key)).collect::<Result<_>>()?;
            findings.push(finding_near(hit, &why.join(", and "), nodes, edge));
        }
        Ok(findings)
    }

    /// What the nodes use directly: a file its other files, and a symbol the symbols outside it.
    fn dependency_findings(&self, hit: &Hit, nodes: &[Node], place: &str) -> Result<Vec<Finding>> {
        let mut inside: HashSet<_> = nodes.iter().map(Node::key).collect();
        let mut files: Vec<_> = nodes.iter().filter_map(Node::file).collect();
        files.dedup_by_key(|file| file.id);
        let mut edges = Vec::new();
        for file in files {
            // A parent comes before its children.
            for (node, symbol) in file.nodes().zip(&file.symbols) {
                if inside.contains(&NodeKey::within(file.id, symbol.parent)) {
                    inside.insert(node.key());
                }
            }
            edges.extend(self.graph.edges_from(file.id).explain()?);
        }
        let by_file = nodes.iter().any(|node| node.symbol().is_none());
        let mut seen = HashSet::new();
        edges.retain(|Edge { source, target, .. }| {
            let used = target.file().filter(|_| by_file).map_or(target.clone(), NodeKey::File);
            inside.contains(source) && !inside.contains(target) && seen.insert(used)
        });
        let kind = if by_file { "other file" } else { "other symbol" };
        let text = format!("{place} depends directly on {}.", count(edges.len(), kind));
        let summary = Finding { text, nodes: vec![hit.node.clone()], ..finding_of_hit(hit) };
        let listed = edges.into_iter().take(MAX_LISTED).map(|it| self.finding_of_edge(hit, it));
        [Ok(summary)].into_iter().chain(listed).collect()
    }

    fn edge_findings(&self, hit: &Hit) -> Result<Vec<Finding>> {
        let mut edges = Vec::new();
        for node in hit.symbols.iter().take(1).chain([&hit.node]) {
            let all = self.graph.edges(&node.key(), &[EdgeType::Imports, EdgeType::References]);
            let mut all = all.explain()?;
            // What uses it, from other files, says most.
            all.sort_by_key(|edge| {
                (edge.source.file() == edge.target.file(), edge.source == node.key())
            });
            edges.extend(all);
        }
        edges.into_iter().take(EDGES_PER_HIT).map(|edge| self.finding_of_edge(hit, edge)).collect()
    }

    fn finding_of_edge(&self, hit: &Hit, edge: Edge) -> Result<Finding> {
        Ok(finding_near(hit, &self.describe(&edge)?, self.ends(&edge)?.into(), Some(edge)))
    }
}

fn finding_near(hit: &Hit, text: &str, nodes: Vec<Node>, edge: Option<Edge>) -> Finding {
    let reasons = vec![format!("connected to {}", hit.node.location())];
    Finding { text: format!("{text}."), nodes, edge, relevance: hit.matched.score / 2.0, reasons }
}

fn finding_of_hit(hit: &Hit) -> Finding {
    let (text, nodes) = match (hit.symbols.first(), &hit.matched.match_location) {
        (Some(symbol), _) => (identify(symbol), vec![hit.node.clone(), symbol.clone()]),
        (None, Some(place)) if hit.node.symbol().is_none() => {
            (format!("The text at {place} matches"), vec![hit.node.clone()])
        }
        (None, _) => (identify(&hit.node), vec![hit.node.clone()]),
    };
    let (relevance, reasons) = (hit.matched.score, hit.matched.match_reasons.clone());
    Finding { text: format!("{text}."), nodes, edge: None, relevance, reasons }
}

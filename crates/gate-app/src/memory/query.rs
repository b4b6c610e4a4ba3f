//! Answers a question from the index alone, in statements that each cite a location.

use std::collections::HashSet;

use gate_projection_memory::{Edge, EdgeType, Node, NodeKey, NodeType};
use gate_schema::{Int, ProjectId, Result, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Memory,
    explain::identify,
    search::Hit,
    tokens::{self, CHARACTERS_PER_TOKEN},
    views::{Origin, ShortEdge},
};
use crate::{
    Explain,
    catalogue::{Access, Call, Method, Operation},
};

const HITS: usize = 12;
/// The hits whose edges are stated too.
const BEST_HITS: usize = 5;
const EDGES_PER_HIT: usize = 3;
const MAX_DEPENDENTS: usize = 20;
const STATEMENTS_IN_ANSWER: usize = 4;
/// They ask for impact, and say nothing of the subject.
const IMPACT_WORDS: &str = "affect affects affected impact impacts impacted break breaks broken \
    depend depends dependent dependents consumer consumers uses calls callers imports";

/// They frame a question, and could be some symbol's name too.
const FRAME_WORDS: &str = "what which who where how is are does do would will if i we on of to \
    the a in by it change changes changing";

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
        let is_in =
            |list: &str, word: &str| list.split(' ').any(|it| word.eq_ignore_ascii_case(it));
        let words = question.split_whitespace().map(|word| word.trim_matches(['?', ',', '`', '"']));
        let (mut impact, mut subject): (Vec<_>, Vec<_>) =
            words.filter(|word| !word.is_empty()).partition(|word| is_in(IMPACT_WORDS, word));
        if subject.iter().all(|word| is_in(FRAME_WORDS, word)) {
            // As in "where is impact": the word is itself what is asked about.
            subject.extend(impact.pop());
        }
        let telling: Vec<_> = subject.iter().filter(|word| !is_in(FRAME_WORDS, word)).collect();
        let named = match telling[..] {
            [only] if !impact.is_empty() => self.seeds_named(only)?,
            _ => Vec::new(),
        };
        let subject = subject.join(" ");
        let hits = self.search(&subject, None, HITS)?;
        let Some((best, others)) = hits.split_first() else { return Ok(Vec::new()) };
        let (good, rest) = others.split_at(others.len().min(BEST_HITS - 1));

        let mut findings = Vec::new();
        if let Some(first) = named.first() {
            let hit = Hit {
                node: first.node.clone(),
                matched: first.matched.clone(),
                symbols: Vec::new(),
            };
            let changed: Vec<_> = named.iter().map(|seed| seed.node.key()).collect();
            let place = if named.len() == 1 {
                hit.node.location()
            } else {
                format!("{} and {} more", hit.node.location(), named.len() - 1)
            };
            findings.push(finding_of_hit(&hit));
            findings.extend(self.impact_findings(&hit, &changed, &place)?);
        }
        findings.push(finding_of_hit(best));
        if named.is_empty() && !impact.is_empty() {
            let changed: Vec<_> =
                best.symbols.iter().take(1).chain([&best.node]).map(Node::key).collect();
            findings.extend(self.impact_findings(best, &changed, &best.node.location())?);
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

    fn impact_findings(&self, hit: &Hit, changed: &[NodeKey], place: &str) -> Result<Vec<Finding>> {
        let topology = self.topology()?;
        let reached = topology.dependents(changed).explain()?;
        let tests = reached.iter().filter(|dependent| dependent.is_test).count();
        let others = reached.len() - tests;
        let text =
            format!("A change to {place} reaches {others} other file(s) and {tests} test file(s).");
        let mut findings =
            vec![Finding { text, nodes: vec![hit.node.clone()], ..finding_of_hit(hit) }];
        for dependent in reached.iter().take(MAX_DEPENDENTS) {
            let mut finding =
                self.finding_of_edge(hit, topology.via(&self.graph, dependent).explain()?)?;
            finding.nodes[0] = self.node(&NodeKey::File(dependent.file))?;
            findings.push(finding);
        }
        Ok(findings)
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
        Ok(Finding {
            text: format!("{}.", self.describe(&edge)?),
            nodes: self.ends(&edge)?.into(),
            edge: Some(edge),
            relevance: hit.matched.score / 2.0,
            reasons: vec![format!("connected to {}", hit.node.location())],
        })
    }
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

//! The gates that Gate adds, so that no step can be left without a person's decision.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{Error, Gate, GateId, GateType, Graph, NodeKind, Result};

const MAX_GATES: usize = 20_000;

/// Copies each milestone's gates to its steps, then gives an approval gate to each step that
/// still has no blocking one.
pub fn add_derived_gates(graph: &mut Graph) -> Result<()> {
    let mut declared: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for gate in &graph.gates {
        declared.entry(&gate.node_id).or_default().push(gate);
    }
    let gates_on = |id| declared.get(id).into_iter().flatten().copied();
    let mut derived = Vec::new();
    for step in graph.nodes.iter().filter(|node| node.kind == NodeKind::Step) {
        let inherited = step.parent_id.iter().flat_map(gates_on);
        derived.extend(inherited.clone().map(|gate| Gate {
            id: GateId(format!("{}:{}", gate.id, step.id)),
            node_id: step.id.clone(),
            inherited_from: Some(gate.id.clone()),
            ..gate.clone()
        }));
        if !inherited.chain(gates_on(&step.id)).any(|gate| gate.blocking) {
            derived.push(Gate {
                id: GateId(format!("{}:approval", step.id)),
                node_id: step.id.clone(),
                r#type: GateType::Approval,
                title: "A person approves".to_owned(),
                blocking: true,
                required_evidence: Vec::new(),
                check: None,
                implicit: true,
                inherited_from: None,
                accepted: false,
            });
        }
        if graph.gates.len() + derived.len() > MAX_GATES {
            let message =
                format!("with each milestone's counted per step, the limit is {MAX_GATES}");
            return Err(Error::invalid("gates", message));
        }
    }
    graph.gates.extend(derived);
    let mut ids = BTreeSet::new();
    match graph.gates.iter().find(|gate| !ids.insert(&gate.id)) {
        Some(Gate { id, .. }) => Err(Error::invalid(
            "gates",
            format!("the id {id} is that of a gate which Gate derives"),
        )),
        None => Ok(()),
    }
}

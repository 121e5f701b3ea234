//! Who owns what at the top of a download.

use std::collections::BTreeMap;

use super::Layout;
use super::node::Node;
use crate::student::{Entry, Student};

/// One thing that is part of a submission.
pub struct Part {
    pub node: Node,
    /// The name that the student gave it. A folder or archive that is named for them has none.
    pub sent_as: Option<String>,
}

/// A submission that has not been searched yet.
pub struct Claim {
    pub entry: Entry,
    pub parts: Vec<Part>,
}

impl Claim {
    /// One student's claim to one thing.
    pub fn new(student: Student, node: &Node, sent_as: Option<&str>) -> Self {
        let students = vec![student];
        Self {
            entry: Entry { students, submitted_at: None, marked_late: false, problem: None },
            parts: vec![Part { node: node.clone(), sent_as: sent_as.map(String::from) }],
        }
    }
}

/// The top of a download, shared out in the way of one layout.
pub struct Class {
    pub layout: Layout,
    /// The submissions, by the id of their first owner.
    pub claims: BTreeMap<String, Claim>,
    pub strays: Vec<String>,
}

impl Class {
    pub fn new(layout: Layout) -> Self {
        Self { layout, claims: BTreeMap::new(), strays: Vec::new() }
    }

    /// Shares out the nodes of a layout in which each name tells its owner.
    pub fn by_name(layout: Layout, nodes: &[Node], owner: fn(&Node) -> Option<Claim>) -> Self {
        let mut class = Self::new(layout);
        for node in nodes {
            match owner(node) {
                Some(claim) => class.add(claim),
                None => class.strays.push(node.name.clone()),
            }
        }
        class
    }

    /// Files a claim. All that one student sent becomes one submission.
    pub fn add(&mut self, claim: Claim) {
        let id = &claim.entry.students[0].id;
        if let Some(earlier) = self.claims.get_mut(id) {
            earlier.entry.marked_late |= claim.entry.marked_late;
            earlier.parts.extend(claim.parts);
        } else {
            self.claims.insert(id.clone(), claim);
        }
    }
}

//! drainit's descendants at one moment.

use super::action::Target;
use super::process::{Id, Pid, Process};
use std::ops::{Index, IndexMut, Range};
use std::time::Duration;

/// Each process is followed by all that are below it. An index names a process within one tree.
#[derive(Clone, Debug)]
pub struct Tree<T = Process> {
    nodes: Vec<Node<T>>,
    /// Each pid with its index, sorted.
    by_pid: Vec<(Pid, usize)>,
    /// The scan ran into its limit, so some processes or their details are missing.
    pub partial: bool,
    /// The CPU time that the scan took.
    pub cost: Duration,
}

#[derive(Clone, Debug)]
struct Node<T> {
    item: T,
    /// `None` for drainit's own children.
    parent: Option<usize>,
    /// The index after its last descendant.
    end: usize,
}

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Tree { nodes: Vec::new(), by_pid: Vec::new(), partial: false, cost: Duration::ZERO }
    }
}

/// Where a pid is in a list that is in pid order.
pub fn position(processes: &[Process], pid: Pid) -> Option<usize> {
    processes.binary_search_by_key(&pid, Process::pid).ok()
}

impl Tree {
    /// Keeps those of `processes`, which are in pid order, that descend from `root`.
    pub fn new(root: Pid, mut processes: Vec<Process>) -> Tree {
        #[derive(Clone, Copy, Default)]
        struct Links {
            first_child: Option<usize>,
            next_sibling: Option<usize>,
            index_in_tree: Option<usize>,
        }
        let (mut links, mut first_of_root) = (vec![Links::default(); processes.len()], None);
        for (at, process) in processes.iter().enumerate().rev() {
            links[at].next_sibling = match position(&processes, process.parent) {
                _ if process.parent == root => first_of_root.replace(at),
                // A parent that is younger than its child is a stranger with a reused pid.
                Some(parent) if processes[parent].started <= process.started => {
                    links[parent].first_child.replace(at)
                }
                _ => None,
            };
        }
        // Without recursion, since a chain can be deep.
        let mut nodes = Vec::with_capacity(processes.len());
        let mut stack = Vec::from_iter(first_of_root.map(|at| (at, None)));
        while let Some((at, parent)) = stack.pop() {
            let index = nodes.len();
            links[at].index_in_tree = Some(index);
            nodes.push(Node { item: std::mem::take(&mut processes[at]), parent, end: index + 1 });
            stack.extend(links[at].next_sibling.map(|sibling| (sibling, parent)));
            stack.extend(links[at].first_child.map(|child| (child, Some(index))));
        }
        for index in (0..nodes.len()).rev() {
            if let Some(parent) = nodes[index].parent {
                nodes[parent].end = nodes[parent].end.max(nodes[index].end);
            }
        }
        let indices = links.iter().filter_map(|links| links.index_in_tree);
        let by_pid = indices.map(|index| (nodes[index].item.pid(), index)).collect();
        Tree { nodes, by_pid, ..Tree::default() }
    }

    /// The same tree of other items. `make` also gets the item that it made for the parent.
    pub fn map<T>(self, mut make: impl FnMut(Process, Option<&mut T>) -> T) -> Tree<T> {
        let mut nodes: Vec<Node<T>> = Vec::with_capacity(self.nodes.len());
        for Node { item, parent, end } in self.nodes {
            let item = make(item, parent.map(|parent| &mut nodes[parent].item));
            nodes.push(Node { item, parent, end });
        }
        Tree { nodes, by_pid: self.by_pid, partial: self.partial, cost: self.cost }
    }
}

impl<T: AsRef<Process>> Tree<T> {
    pub fn indices(&self) -> Range<usize> {
        0..self.nodes.len()
    }

    /// Every process: also the dead, and those of hooks.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = (usize, &T)> + Clone {
        self.nodes.iter().map(|node| &node.item).enumerate()
    }

    /// The living processes that no hook started, each before those below it.
    pub fn living(&self) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        self.living_among(self.indices())
    }

    /// The living processes at any depth below one.
    pub fn below(&self, index: usize) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        self.living_among(index + 1..self.nodes[index].end)
    }

    fn living_among(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        indices
            .map(|index| (index, &self[index]))
            .filter(|(_, item)| item.as_ref().is_alive() && !item.as_ref().hook)
    }

    /// The living children of one.
    pub fn children(&self, index: usize) -> impl Iterator<Item = (usize, &T)> {
        let within = move |child: usize| (child < self.nodes[index].end).then_some(child);
        let children = std::iter::successors(within(index + 1), move |&child| within(self.nodes[child].end));
        children.flat_map(|child| self.living_among(child..child + 1))
    }

    pub fn has_children(&self, index: usize) -> bool {
        self.children(index).next().is_some()
    }

    /// `None` for drainit's own children.
    pub fn parent(&self, index: usize) -> Option<usize> {
        self.nodes[index].parent
    }

    /// Its parent, that one's parent, and so on.
    pub fn above(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(index), |&index| self.parent(index))
    }

    /// A process and the living ones below it.
    pub fn family(&self, index: usize) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        self.living_among(index..self.nodes[index].end)
    }

    pub fn is_below(&self, index: usize, ancestor: usize) -> bool {
        (ancestor + 1..self.nodes[ancestor].end).contains(&index)
    }

    pub fn find(&self, pid: Pid) -> Option<usize> {
        self.by_pid.binary_search_by_key(&pid, |&(pid, _)| pid).ok().map(|at| self.by_pid[at].1)
    }

    /// Where a process from another scan is now.
    pub fn find_again(&self, id: Id) -> Option<usize> {
        self.find(id.pid).filter(|&index| self[index].as_ref().id() == id)
    }

    pub fn target(&self, index: usize) -> Target {
        let id = self[index].as_ref().id();
        if self.parent(index).is_none() { Target::Child(id.pid) } else { Target::Descendant(id) }
    }
}

impl<T> Index<usize> for Tree<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.nodes[index].item
    }
}

impl<T> IndexMut<usize> for Tree<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.nodes[index].item
    }
}

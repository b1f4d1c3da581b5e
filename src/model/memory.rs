//! What a part of the model remembers of each process from scan to scan.

use crate::facts::process::Id;

/// A map that is quickest when the processes come oldest first.
pub struct Memory<T>(Vec<(Id, T)>);

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Memory(Vec::new())
    }
}

impl<T: Default> Memory<T> {
    pub fn get(&self, id: Id) -> Option<&T> {
        self.0.binary_search_by_key(&id, |entry| entry.0).ok().map(|at| &self.0[at].1)
    }

    pub fn entry(&mut self, id: Id) -> &mut T {
        let at = self.0.binary_search_by_key(&id, |entry| entry.0).unwrap_or_else(|at| {
            self.0.insert(at, (id, T::default()));
            at
        });
        &mut self.0[at].1
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Id, &mut T) -> bool) {
        self.0.retain_mut(|(id, value)| keep(*id, value));
    }
}

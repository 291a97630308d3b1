//! Flat tables that keep their memory.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::Index;

use cranelift_entity::EntityRef;

/// A list for each key, all in one array. The lists are written in the order of their keys.
pub(crate) struct Lists<K, T> {
    items: Vec<T>,
    /// Where each list starts, and then where the last one ends.
    starts: Vec<u32>,
    key: PhantomData<K>,
}

impl<K, T> Default for Lists<K, T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: Vec::new(), key: PhantomData }
    }
}

impl<K: EntityRef, T: Copy> Lists<K, T> {
    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.starts.clear();
        self.starts.push(0);
    }

    /// Adds the list of the next key.
    #[inline(always)]
    pub(crate) fn push(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
        self.close();
    }

    /// Adds to the list of the next key, which is open until [`Lists::close`].
    #[inline(always)]
    pub(crate) fn append(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline(always)]
    pub(crate) fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// All lists, in the order of their keys.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.starts.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }

    /// Makes the lists of `keys` keys by a counting sort, which keeps the order.
    pub(crate) fn group(&mut self, keys: usize, pairs: &[(K, T)]) {
        self.starts.clear();
        self.starts.resize(keys + 2, 0);
        pairs.iter().for_each(|(key, _)| self.starts[key.index() + 2] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        // Every item is overwritten, so those that are left from before can stay.
        if let Some(&(_, filler)) = pairs.first() {
            self.items.resize(pairs.len(), filler);
        }
        let (starts, items) = (&mut self.starts[1..], &mut self.items[..]);
        for &(key, item) in pairs {
            let next = &mut starts[key.index()];
            items[*next as usize] = item;
            *next += 1;
        }
    }
}

impl<K: EntityRef, T> Index<K> for Lists<K, T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, key: K) -> &[T] {
        let end = self.starts[key.index() + 1] as usize;
        &self.items[self.starts[key.index()] as usize..end]
    }
}

/// Gives the least of any run of values in logarithmic time: a segment tree.
#[derive(Default)]
pub(crate) struct RangeMin<T> {
    /// Node `n` is the lesser of nodes `2n` and `2n + 1`, and the values are the second half.
    nodes: Vec<T>,
}

impl<T: Copy + Ord> RangeMin<T> {
    pub(crate) fn set(&mut self, values: impl Iterator<Item = T>) {
        self.nodes.clear();
        self.nodes.extend(values);
        let count = self.nodes.len();
        self.nodes.extend_from_within(..);
        for node in (1..count).rev() {
            self.nodes[node] = self.nodes[2 * node].min(self.nodes[2 * node + 1]);
        }
    }

    /// The least of the values `first` to `last`.
    #[inline]
    pub(crate) fn min(&self, first: usize, last: usize) -> T {
        let (mut low, mut high) = (first + self.nodes.len() / 2, last + self.nodes.len() / 2);
        let mut least = self.nodes[low];
        if first == last {
            return least;
        }
        while low <= high {
            least = least.min(self.nodes[low]).min(self.nodes[high]);
            (low, high) = (low.div_ceil(2), (high - 1) / 2);
        }
        least
    }
}

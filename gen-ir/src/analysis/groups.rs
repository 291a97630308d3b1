//! Many short lists in one allocation.

use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::Index;

use cranelift_entity::EntityRef;

/// A list for each of a range of keys.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    keys: PhantomData<K>,
}

impl<K: EntityRef, T: Copy + Default> Groups<K, T> {
    /// Sorts `pairs` by their keys, which are below `keys`. Items with one key keep their order.
    pub(crate) fn new(keys: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let pairs = pairs.map(|(key, item)| (key.index(), item));
        let mut starts = vec![0u32; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![T::default(); starts[keys + 1] as usize];
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Self { starts, items, keys: PhantomData }
    }
}

impl<K: EntityRef, T> Index<K> for Groups<K, T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: K) -> &[T] {
        let key = key.index();
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

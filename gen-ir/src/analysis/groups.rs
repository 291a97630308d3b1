//! Many short lists in one allocation.

use core::iter::repeat_n;
use core::marker::PhantomData;
use core::ops::Index;

use cranelift_entity::EntityRef;

use crate::arena::Arena;

/// A list for each of a range of keys.
#[derive(Debug)]
pub(crate) struct Groups<'a, K, T> {
    starts: &'a [u32],
    items: &'a [T],
    keys: PhantomData<K>,
}

impl<'a, K: EntityRef, T: Copy + Default> Groups<'a, K, T> {
    /// Sorts `pairs` by their keys, which are below `keys`. Items with one key keep their order.
    pub(crate) fn new(arena: &'a Arena, keys: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let pairs = pairs.map(|(key, item)| (key.index(), item));
        let starts = arena.slice(repeat_n(0u32, keys + 2));
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let items = arena.slice(repeat_n(T::default(), starts[keys + 1] as usize));
        pairs.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Self { starts, items, keys: PhantomData }
    }
}

impl<K: EntityRef, T> Index<K> for Groups<'_, K, T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: K) -> &[T] {
        let key = key.index();
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

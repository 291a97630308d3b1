//! Memory for what a pass needs only while it runs.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use bumpalo::Bump;
use cranelift_entity::EntityRef;
use hashbrown::{DefaultHashBuilder, HashMap};

use crate::{Block, Function, Id};

pub(crate) type ArenaVec<'a, T> = bumpalo::collections::Vec<'a, T>;
pub(crate) type ArenaMap<'a, K, V> = HashMap<K, V, DefaultHashBuilder, &'a Bump>;

/// A bump allocator for side tables and work lists. Pass after pass uses the same memory.
///
/// Nothing is given back before [`Arena::reset`]. So all that a pass takes must add up to the size of its function: it
/// makes no table of all values for each block or loop.
#[derive(Debug, Default)]
pub struct Arena(Bump);

impl Arena {
    /// Frees all that it holds, and keeps the memory.
    pub fn reset(&mut self) -> &Self {
        self.0.reset();
        self
    }

    /// A table with `default` for every key. It has room for the first `len`.
    pub fn table<K: EntityRef, V: Copy>(&self, len: usize, default: V) -> Table<'_, K, V> {
        Table { arena: self, values: self.0.alloc_slice_fill_copy(len, default), default, keys: PhantomData }
    }

    /// A table with room for each value of `function`.
    pub fn value_table<V: Copy>(&self, function: &Function, default: V) -> Table<'_, Id, V> {
        self.table(function.insts.len(), default)
    }

    /// A table with room for each block of `function`.
    pub fn block_table<V: Copy>(&self, function: &Function, default: V) -> Table<'_, Block, V> {
        self.table(function.blocks.len(), default)
    }

    /// A copy of some items.
    pub fn slice<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> &mut [T] {
        self.0.alloc_slice_fill_iter(items)
    }

    pub(crate) fn vec<T>(&self, capacity: usize) -> ArenaVec<'_, T> {
        ArenaVec::with_capacity_in(capacity, &self.0)
    }

    pub(crate) fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> ArenaVec<'_, T> {
        ArenaVec::from_iter_in(items, &self.0)
    }

    pub(crate) fn map<K, V>(&self) -> ArenaMap<'_, K, V> {
        HashMap::new_in(&self.0)
    }
}

/// A side table in an [`Arena`]. Like a `SecondaryMap`, it has a default for every key, and grows when it is written.
pub struct Table<'a, K, V> {
    arena: &'a Arena,
    values: &'a mut [V],
    default: V,
    keys: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Table<'_, K, V> {
    /// The keys that it has room for, with their values.
    pub fn iter(&self) -> impl Iterator<Item = (K, V)> {
        self.values.iter().enumerate().map(|(index, &value)| (K::new(index), value))
    }

    /// Whether it was made with no room, and has not been written since.
    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let values = self.arena.0.alloc_slice_fill_copy(len + len / 2, self.default);
        values[..self.values.len()].copy_from_slice(self.values);
        self.values = values;
    }
}

impl<K: EntityRef, V> Index<K> for Table<'_, K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: EntityRef, V: Copy> IndexMut<K> for Table<'_, K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index() + 1);
        }
        &mut self.values[key.index()]
    }
}

impl<K, V: fmt::Debug> fmt::Debug for Table<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(f)
    }
}

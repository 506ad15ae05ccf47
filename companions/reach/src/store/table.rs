use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::Deref,
};

use serde::{Serialize, de::DeserializeOwned};

/// A map that knows which of its rows have changed since they were last saved.
pub struct Table<K, V> {
    rows: BTreeMap<K, V>,
    changed: BTreeSet<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), changed: BTreeSet::new() }
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}

impl<K: Ord + Clone, V> Table<K, V> {
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.changed.insert(key.clone());
        self.rows.insert(key, value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.rows.remove(key).inspect(|_| _ = self.changed.insert(key.clone()))
    }

    pub fn edit(&mut self, key: &K) -> Option<&mut V> {
        self.rows.get_mut(key).inspect(|_| _ = self.changed.insert(key.clone()))
    }

    pub fn edit_or_add(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        self.changed.insert(key.clone());
        self.rows.entry(key.clone()).or_default()
    }

    pub fn remove_where(&mut self, mut unwanted: impl FnMut(&K, &V) -> bool) {
        self.changed.extend(self.rows.extract_if(.., |key, value| unwanted(key, value)).map(|(key, _)| key));
    }
}

/// A table as the store sees it: keys and values in JSON.
pub trait Rows {
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()>;

    /// A row without a value was removed.
    fn take_changes(&mut self) -> Vec<(String, Option<String>)>;
}

impl<K: Ord + Serialize + DeserializeOwned, V: Serialize + DeserializeOwned> Rows for Table<K, V> {
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()> {
        self.rows.insert(serde_json::from_str(key)?, serde_json::from_str(value)?);
        Ok(())
    }

    fn take_changes(&mut self) -> Vec<(String, Option<String>)> {
        mem::take(&mut self.changed).iter().map(|key| (json(key), self.rows.get(key).map(json))).collect()
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("rows are plain data")
}

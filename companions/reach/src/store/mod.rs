//! Tables that live in memory and are saved to one redb file, all changes or none.

mod table;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use dsh_kit::files::{self, Lock};
use redb::{Database, ReadableTable, TableDefinition};
pub use table::{Rows, Table};

use crate::error::{Error, Result};

const FORMAT: u64 = 1;
const ABOUT: TableDefinition<&str, u64> = TableDefinition::new("about");
const ROWS: TableDefinition<(&str, &str), &str> = TableDefinition::new("rows");
/// Every row is in memory already.
const CACHE_BYTES: usize = 1 << 20;

pub type Tables<'a> = Vec<(&'static str, &'a mut dyn Rows)>;

pub struct Store {
    file: PathBuf,
    /// Closed after a failed write, since redb takes no other until it is opened again.
    database: Option<Database>,
    unsaved: BTreeMap<(&'static str, String), Option<String>>,
    _only_user: Lock,
}

impl Store {
    pub fn open(folder: &Path, mut tables: Tables<'_>) -> Result<Self> {
        files::create_private_dir(folder)?;
        let lock = Lock::try_take(&folder.join("lock"))?.ok_or(Error::InUse)?;
        let file = folder.join("state.redb");
        let unusable = |cause: &dyn std::error::Error| Error::Store(format!("{}: {cause}", file.display()));
        let database = open_database(&file).map_err(|cause| unusable(&cause))?;
        let (format, rows) = read(&database).map_err(|cause| unusable(&cause))?;
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        for [name, key, value] in rows {
            if let Some((_, table)) = tables.iter_mut().find(|(known, _)| *known == name) {
                table.load(&key, &value).map_err(|cause| unusable(&cause))?;
            }
        }
        Ok(Self { file, database: Some(database), unsaved: BTreeMap::new(), _only_user: lock })
    }

    /// Quick, so that the tables' lock need not be held while the disk works.
    pub fn collect(&mut self, tables: Tables<'_>) {
        for (name, table) in tables {
            self.unsaved.extend(table.take_changes().into_iter().map(|(key, value)| ((name, key), value)));
        }
    }

    /// After a failure, the same changes are tried again with the next ones.
    pub fn commit(&mut self) -> Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        self.write().map_err(|cause| Error::Store(format!("{}: {cause}", self.file.display())))
    }

    fn write(&mut self) -> std::result::Result<(), redb::Error> {
        let database = self.database.take().map_or_else(|| open_database(&self.file), Ok)?;
        let transaction = database.begin_write()?;
        let mut rows = transaction.open_table(ROWS)?;
        for ((table, key), value) in &self.unsaved {
            match value {
                Some(value) => rows.insert((*table, key.as_str()), value.as_str())?,
                None => rows.remove((*table, key.as_str()))?,
            };
        }
        drop(rows);
        transaction.commit()?;
        self.unsaved.clear();
        self.database = Some(database);
        Ok(())
    }
}

fn open_database(file: &Path) -> std::result::Result<Database, redb::Error> {
    files::private_options().write(true).create(true).truncate(false).open(file)?;
    Ok(Database::builder().set_cache_size(CACHE_BYTES).create(file)?)
}

fn read(database: &Database) -> std::result::Result<(u64, Vec<[String; 3]>), redb::Error> {
    let transaction = database.begin_write()?;
    let mut about = transaction.open_table(ABOUT)?;
    let format = about.get("format")?.map_or(FORMAT, |stored| stored.value());
    about.insert("format", format)?;
    let mut rows = Vec::new();
    if format == FORMAT {
        for row in transaction.open_table(ROWS)?.iter()? {
            let (key, value) = row?;
            rows.push([key.value().0, key.value().1, value.value()].map(str::to_owned));
        }
    }
    drop(about);
    transaction.commit()?;
    Ok((format, rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(folder: &Path) -> Result<(Store, Table<u64, String>)> {
        let mut table = Table::default();
        Ok((Store::open(folder, vec![("notes", &mut table)])?, table))
    }

    #[test]
    fn only_committed_changes_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let (mut store, mut notes) = open(folder.path()).unwrap();
        for change in [(1, Some("a")), (2, Some("b")), (1, None)] {
            match change {
                (key, Some(text)) => notes.insert(key, text.into()),
                (key, None) => notes.remove(&key),
            };
            store.collect(vec![("notes", &mut notes)]);
            store.commit().unwrap();
        }
        notes.insert(3, "never committed".into());
        assert!(matches!(open(folder.path()), Err(Error::InUse)));
        drop(store);
        assert_eq!(*open(folder.path()).unwrap().1, BTreeMap::from([(2, "b".to_owned())]));
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("state.redb");
        let database = open_database(&file).unwrap();
        let transaction = database.begin_write().unwrap();
        transaction.open_table(ABOUT).unwrap().insert("format", 2).unwrap();
        transaction.commit().unwrap();
        drop(database);
        assert!(matches!(open(folder.path()), Err(Error::NewerFormat(2))));

        std::fs::write(&file, "not a database").unwrap();
        assert!(matches!(open(folder.path()), Err(Error::Store(_))));
        assert_eq!(std::fs::read(&file).unwrap(), b"not a database");
    }
}

//! The bridge on real files, with the events that DSH's hooks would send. `__test__/` has the same in real DSH.

mod bundles;
mod changes;
mod commands;
mod discovery;
mod engines;
mod fixtures;
mod formats;
mod habits;
mod integrity;
mod reading;
mod recovery;
mod secrets;
mod sharing;
mod stage;
mod workspace_runs;

//! Sets a session's model, effort and mode.

use serde_json::json;

use super::Session;
use crate::{
    error::{Error, Result},
    profile::Access,
    settings::{Choice, Dial},
};

impl Session {
    pub async fn choose(&self, dial: Dial, typed: &str) -> Result<()> {
        let choice = self.state.lock().settings.dial(dial).clone();
        let Some((choice, chosen)) = choice.as_ref().and_then(|choice| Some((choice, choice.find(typed)?))) else {
            let (engine, offered) = (self.connection.name(), offered(choice.as_ref()));
            return Err(Error::NotOffered { engine, what: dial.noun(), value: typed.to_owned(), offered });
        };
        if chosen.id == choice.current {
            return Ok(());
        }
        let (id, value) = (&self.id, &chosen.id);
        let (method, params) = match (&choice.config_id, dial) {
            (Some(option), _) => {
                ("session/set_config_option", json!({ "sessionId": id, "configId": option, "value": value }))
            }
            (None, Dial::Mode) => ("session/set_mode", json!({ "sessionId": id, "modeId": value })),
            (None, _) => ("session/set_model", json!({ "sessionId": id, "modelId": value })),
        };
        let reply = self.connection.call_untyped(method, params).await?;
        self.change(|state| {
            if let Some(choice) = state.settings.dial(dial) {
                choice.current.clone_from(value);
            }
            state.settings.read(&reply);
        });
        Ok(())
    }

    /// Puts the engine into the mode in which it asks for what DSH's mode would ask for. A mode that the engine or
    /// the user has picked since then stands until DSH's changes, but not in a read-only session.
    pub(super) async fn follow_access(&self) -> Result<()> {
        let (access, set_for) = self.change(|state| (state.access, state.mode_set_for));
        let is_due = set_for != Some(access) || access == Access::ReadOnly;
        if let Some(mode) = self.connection.profile.modes.get(&access).filter(|_| is_due) {
            self.choose(Dial::Mode, mode).await?;
        }
        self.state.lock().mode_set_for = Some(access);
        Ok(())
    }
}

fn offered(choice: Option<&Choice>) -> String {
    choice.map_or_else(
        || "It offers none here.".to_owned(),
        |choice| format!("It offers: {}.", choice.options.iter().map(|it| &*it.id).collect::<Vec<_>>().join(", ")),
    )
}

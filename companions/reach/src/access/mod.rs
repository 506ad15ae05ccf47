//! Who may do what. Every check is of a user, never of a chat.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::{
    channel::Service,
    error::{Error, Result},
    state::{Address, Counter, State, now, random, service_named},
};

const AUDIT_ENTRIES: usize = 200;
const PAIRING_MS: u64 = 10 * 60_000;
/// Past this many, no further stranger gets a notice.
const MOST_TOLD: usize = 1000;
/// 32 characters, of which no two look alike.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Grant {
    /// Listed in `allowFrom`.
    Config,
    /// Scanned the WeChat login.
    Scanned,
    Paired,
    /// Allowed in Settings, and no owner.
    Member,
}

impl Grant {
    pub fn is_owner(self) -> bool {
        self != Self::Member
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Person {
    /// Only the grants made here. The others last as long as the config or the login says so.
    grant: Option<Grant>,
    pub name: Option<String>,
    /// Where their cards and notices go.
    home: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pairing {
    pub code: String,
    pub expires_at: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AuditKind {
    StrangerMessage,
    StrangerClick,
    Paired,
    Allowed,
    Removed,
    Decided,
    Refused,
    WrongCode,
    Undelivered,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub at: u64,
    pub kind: AuditKind,
    pub sender: Address,
    /// Never what a stranger wrote.
    pub detail: String,
    /// Repeats are counted, so that one sender can't flush the list.
    pub count: u32,
}

impl State {
    pub fn grant_of(&self, user: &Address) -> Option<Grant> {
        if self.config.allow_from.iter().any(|entry| self.address_of(entry) == *user) {
            Some(Grant::Config)
        } else if self.links.get(&user.channel).is_some_and(|link| link.scanned_by.as_ref() == Some(&user.id)) {
            Some(Grant::Scanned)
        } else {
            self.kept.people.get(user)?.grant
        }
    }

    pub fn authorised(&self) -> Vec<(Address, Grant)> {
        let listed = self.config.allow_from.iter().map(|entry| self.address_of(entry));
        let scanned = self.links.iter().filter_map(|(id, link)| Some(Address::new(id, link.scanned_by.as_ref()?)));
        let known: BTreeSet<_> = listed.chain(scanned).chain(self.kept.people.keys().cloned()).collect();
        known.into_iter().filter_map(|user| self.grant_of(&user).map(|grant| (user, grant))).collect()
    }

    /// Reads `channel:id`, or a bare id, which belongs to the channel that claims it with the highest priority.
    pub fn address_of(&self, entry: &str) -> Address {
        if let Some((channel, id)) = entry.split_once(':')
            && (service_named(channel).is_some() || self.links.contains_key(channel))
            // QQ's own ids begin with the channel's name.
            && (channel != "qq" || id.starts_with("qq:"))
        {
            return Address::new(channel, id);
        }
        let (service, priority) = Service::owning(entry);
        let claims = self.kept.claims.iter().filter(|(it, _)| it.id == entry).map(|(it, claim)| (*claim, &*it.channel));
        let (_, channel) = claims.filter(|(claim, _)| *claim >= priority).max().unwrap_or((priority, service.id()));
        Address::new(channel, entry)
    }

    pub fn home_of(&self, user: &Address) -> Address {
        let home = self.kept.people.get(user).and_then(|person| person.home.as_deref());
        Address::new(&user.channel, home.unwrap_or(&user.id))
    }

    /// The chats of the owners on channels that are set up.
    pub fn owner_chats(&self) -> Vec<Address> {
        let owners = self.authorised().into_iter().filter(|(_, grant)| grant.is_owner());
        let homes: BTreeSet<_> = owners.map(|(user, _)| self.home_of(&user)).collect();
        homes.into_iter().filter(|chat| self.limits(&chat.channel).is_some()).collect()
    }

    /// Writing in a group never moves anyone's cards there.
    pub fn note_visit(&mut self, user: &Address, name: Option<String>, private_chat: Option<&str>) {
        let person = self.kept.people.edit_or_add(user);
        person.name = name.or(person.name.take());
        person.home = private_chat.map(str::to_owned).or(person.home.take());
    }

    pub fn start_pairing(&mut self) {
        let letters = random::<8>().map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]));
        let code = format!("{}-{}", String::from_iter(&letters[..4]), String::from_iter(&letters[4..]));
        self.pairing = Some(Pairing { code, expires_at: now() + PAIRING_MS });
    }

    pub fn open_pairing(&self) -> Option<&Pairing> {
        self.pairing.as_ref().filter(|pairing| now() < pairing.expires_at)
    }

    /// Makes `user` an owner if `text` is the code, in any case and with or without its dash or `/pair`.
    pub fn pair(&mut self, user: &Address, text: &str) -> bool {
        let letters = |text: &str| text.to_uppercase().replace(|it: char| !it.is_alphanumeric(), "");
        let typed = letters(["/pair", "/start"].iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text));
        let fits = self.open_pairing().is_some_and(|pairing| same_secret(&letters(&pairing.code), &typed));
        if fits {
            self.pairing = None;
            self.kept.people.edit_or_add(user).grant = Some(Grant::Paired);
            self.audit(AuditKind::Paired, user, "");
        }
        fits
    }

    pub fn allow(&mut self, user: &Address) -> Result<()> {
        if service_named(&user.channel).is_none() && !self.links.contains_key(&user.channel) {
            return Err(Error::refused(format!("There is no channel `{}`.", user.channel)));
        }
        if user.id.is_empty() || user.id.contains(char::is_whitespace) {
            return Err(Error::refused("Give one user id, as the audit shows it."));
        }
        self.kept.people.edit_or_add(user).grant.get_or_insert(Grant::Member);
        self.audit(AuditKind::Allowed, user, "");
        Ok(())
    }

    /// Also stops what was on its way to their private chat, or from them.
    pub fn remove_person(&mut self, user: &Address) -> Result<()> {
        if matches!(self.grant_of(user), Some(Grant::Config | Grant::Scanned)) {
            return Err(Error::refused("Take this owner out of `allowFrom`, or log out of WeChat."));
        }
        self.kept.people.edit_or_add(user).grant = None;
        self.forget_former_people();
        self.audit(AuditKind::Removed, user, "");
        Ok(())
    }

    /// Only on channels that are set up, since a grant may come with the channel.
    pub fn forget_former_people(&mut self) {
        let is_former = |user: &&Address| self.limits(&user.channel).is_some() && self.grant_of(user).is_none();
        for user in self.kept.people.keys().filter(is_former).cloned().collect::<Vec<_>>() {
            let home = self.home_of(&user);
            self.kept.people.remove(&user);
            self.kept.chats.remove(&home);
            self.kept.sessions.remove_where(|_, session| session.chat == home);
            self.kept.letters.remove_where(|_, letter| letter.chat == home);
            self.kept.inbox.remove_where(|_, received| received.user == user);
            self.kept.prompts.remove_where(|_, prompt| prompt.user == user);
        }
    }

    /// Whether this stranger is to get the one notice.
    pub fn should_tell(&mut self, stranger: &Address) -> bool {
        !self.config.deny_unauthorized
            && self.kept.told_strangers.len() < MOST_TOLD
            && self.kept.told_strangers.insert(stranger.clone(), now()).is_none()
    }

    pub fn audit(&mut self, kind: AuditKind, sender: &Address, detail: &str) {
        let detail: String = self.redactor.clean(detail).chars().take(200).collect();
        let same = |entry: &AuditEntry| entry.kind == kind && entry.sender == *sender && entry.detail == detail;
        let earlier = self.kept.audit.iter().find(|(_, entry)| same(entry)).map(|(row, _)| *row);
        let count = earlier.and_then(|row| self.kept.audit.remove(&row)).map_or(0, |entry| entry.count);
        let entry = AuditEntry { at: now(), kind, sender: sender.clone(), detail, count: count.saturating_add(1) };
        let row = self.kept.next(Counter::Row);
        self.kept.audit.insert(row, entry);
        if let Some(&oldest) = self.kept.audit.keys().next().filter(|_| self.kept.audit.len() > AUDIT_ENTRIES) {
            self.kept.audit.remove(&oldest);
        }
    }
}

pub fn same_secret(expected: &str, given: &str) -> bool {
    expected.as_bytes().ct_eq(given.as_bytes()).into()
}

//! A grant is one consent: first an authorization code, then a chain of tokens. Only digests are stored.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Access, Bearer, Caller, Registration, Result,
    secret::{Digest, random_text},
};

const CODE_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// Long, because a revocation counts at once anyway, and Claude is reported to ask for a new sign-in at times
/// where it should refresh.
const ACCESS_LIFETIME: SignedDuration = SignedDuration::from_hours(14 * 24);
const REFRESH_LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);
const MAX_GRANTS: usize = 100;
/// A replay of an older refresh token is still refused, but no longer ends the grant.
const SPENT_KEPT: usize = 32;
const ACCESS_PREFIX: &str = "dgb_access_";

#[derive(Serialize, Deserialize)]
pub(super) struct Grant {
    id: Arc<str>,
    name: Arc<str>,
    /// The serial of the client's registration.
    client: String,
    redirect_uri: String,
    resource: String,
    /// The mark of the Bearer under which the owner consented.
    bearer: Digest,
    /// Of the server at which the owner consented.
    port: u16,
    challenge: String,
    connected_at: Timestamp,
    /// The one secret that buys tokens now: the code, then the latest refresh token.
    next: Issued,
    code: Digest,
    spent: Vec<Digest>,
    /// The latest two, since a request may be under way during a refresh.
    access: Vec<Issued>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Issued {
    digest: Digest,
    expires_at: Timestamp,
}

/// A connected client, as the owner sees it.
#[derive(Serialize, JsonSchema)]
pub struct Client {
    pub id: String,
    /// Chosen by the client.
    pub name: String,
    pub redirect_uri: String,
    /// The MCP URL that it signed in to. It can't use any other.
    pub resource: String,
    #[schemars(with = "String")]
    pub connected_at: Timestamp,
    /// Absent if the access log holds nothing of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_used_at: Option<Timestamp>,
}

/// What the owner is asked to allow.
pub struct Consent {
    pub client: Registration,
    pub redirect_uri: String,
    pub resource: String,
    pub port: u16,
    /// PKCE, S256.
    pub challenge: String,
}

/// What a client offers for new tokens.
pub struct Exchange<'a> {
    pub client: &'a Registration,
    /// An authorization code if there is a verifier, else a refresh token.
    pub secret: &'a str,
    pub verifier: Option<&'a str>,
    pub redirect_uri: Option<&'a str>,
    pub resource: Option<&'a str>,
}

#[derive(Clone)]
pub struct Tokens {
    pub access: String,
    pub refresh: String,
    pub expires_in: i64,
    pub caller: Caller,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("the code or token is unknown, expired or revoked; start pairing in DSH Settings and sign in again")]
    Unknown,
    #[error(
        "the code or token was already used, so its grant is revoked; start pairing in DSH Settings and sign in again"
    )]
    Replayed,
    #[error("the code or token was issued to another client")]
    OtherClient,
    #[error("code_verifier does not match the code_challenge")]
    WrongVerifier,
    #[error("redirect_uri differs from the one in the authorization request")]
    OtherRedirect,
    #[error("resource differs from the one that was granted")]
    OtherResource,
}

impl Grant {
    fn caller(&self) -> Caller {
        Caller::Client { id: Arc::clone(&self.id), name: Arc::clone(&self.name) }
    }

    fn issued(&self, secret: &Digest, is_code: bool) -> bool {
        if self.code == *secret {
            is_code
        } else {
            !is_code && (self.next.digest == *secret || self.spent.contains(secret))
        }
    }

    /// A replay is judged last: whoever only overheard a code must not be able to end its grant.
    fn judge(&self, offer: &Exchange, secret: &Digest, now: Timestamp) -> std::result::Result<(), Denial> {
        let challenge_of = |verifier| BASE64_URL_SAFE_NO_PAD.encode(Digest::of(verifier).0);
        let faults = [
            (offer.client.serial != self.client, Denial::OtherClient),
            (offer.verifier.is_some_and(|verifier| challenge_of(verifier) != self.challenge), Denial::WrongVerifier),
            (offer.redirect_uri.is_some_and(|uri| uri != self.redirect_uri), Denial::OtherRedirect),
            (offer.resource.is_some_and(|resource| resource != self.resource), Denial::OtherResource),
            (self.next.digest != *secret, Denial::Replayed),
            (self.next.expires_at <= now, Denial::Unknown),
        ];
        faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, denial)| Err(denial))
    }

    fn rotate(&mut self, now: Timestamp) -> Tokens {
        let access = format!("{ACCESS_PREFIX}{}", random_text::<32>());
        let refresh = format!("dgb_refresh_{}", random_text::<32>());
        push_bounded(&mut self.spent, self.next.digest, SPENT_KEPT);
        push_bounded(&mut self.access, Issued { digest: Digest::of(&access), expires_at: now + ACCESS_LIFETIME }, 2);
        self.next = Issued { digest: Digest::of(&refresh), expires_at: now + REFRESH_LIFETIME };
        Tokens { access, refresh, expires_in: ACCESS_LIFETIME.as_secs(), caller: self.caller() }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, bound: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(bound));
}

impl Access {
    /// Spends the pairing code and returns an authorization code, or `None` if `typed` is not the open code.
    pub fn approve(&self, consent: &Consent, typed: &str, bearer: &Bearer, now: Timestamp) -> Result<Option<String>> {
        let mark = bearer.mark(&self.key()?);
        self.update(|state| {
            state.open_pairing(now).filter(|pairing| pairing.accepts(typed))?;
            state.pairing = None;
            let code = random_text::<32>();
            let grant = Grant {
                id: random_text::<9>().into(),
                name: consent.client.name.as_str().into(),
                client: consent.client.serial.clone(),
                redirect_uri: consent.redirect_uri.clone(),
                resource: consent.resource.clone(),
                bearer: mark,
                port: consent.port,
                challenge: consent.challenge.clone(),
                connected_at: now,
                next: Issued { digest: Digest::of(&code), expires_at: now + CODE_LIFETIME },
                code: Digest::of(&code),
                spent: Vec::new(),
                access: Vec::new(),
            };
            state.grants.retain(|grant| now < grant.next.expires_at);
            push_bounded(&mut state.grants, grant, MAX_GRANTS);
            Some(code)
        })
    }

    pub fn exchange(
        &self,
        offer: &Exchange,
        bearer: &Bearer,
        now: Timestamp,
    ) -> Result<std::result::Result<Tokens, Denial>> {
        let (secret, mark) = (Digest::of(offer.secret), bearer.mark(&self.key()?));
        let find = |grants: &[Grant]| {
            grants.iter().position(|grant| grant.bearer == mark && grant.issued(&secret, offer.verifier.is_some()))
        };
        // A stranger's guess never takes the file's lock.
        if find(&self.read()?.grants).is_none() {
            return Ok(Err(Denial::Unknown));
        }
        self.update(|state| {
            let index = find(&state.grants).ok_or(Denial::Unknown)?;
            let verdict = state.grants[index].judge(offer, &secret, now);
            if verdict == Err(Denial::Replayed) {
                state.grants.remove(index);
            }
            verdict.map(|()| state.grants[index].rotate(now))
        })
    }

    /// Who holds this access token. It costs one `stat`, so another process's revocation counts at once.
    pub fn holder(&self, token: &[u8], resource: &str, bearer: &Bearer, now: Timestamp) -> Result<Option<Caller>> {
        if !token.starts_with(ACCESS_PREFIX.as_bytes()) {
            return Ok(None);
        }
        let (state, token) = (self.read()?, Digest::of(token));
        let mark = state.key.map(|key| bearer.mark(&key));
        let is_live = |issued: &Issued| issued.digest == token && now < issued.expires_at;
        let grant = state.grants.iter().find(|grant| grant.access.iter().any(is_live));
        Ok(grant.filter(|grant| grant.resource == resource && Some(grant.bearer) == mark).map(Grant::caller))
    }

    /// Ends every grant made at this port under another Bearer, so that going back to that Bearer revives none.
    /// Those of another port may belong to a server that still runs, with a Bearer of its own.
    pub fn keep_only_grants_of(&self, port: u16, bearer: &Bearer) -> Result<()> {
        let mark = bearer.mark(&self.key()?);
        self.update(|state| state.grants.retain(|grant| grant.bearer == mark || grant.port != port))
    }

    pub fn clients(&self, now: Timestamp) -> Result<Vec<Client>> {
        let (state, log) = (self.read()?, self.stored_log()?);
        let connected = state.grants.iter().filter(|grant| !grant.access.is_empty() && now < grant.next.expires_at);
        let describe = |grant: &Grant| Client {
            id: grant.id.to_string(),
            name: grant.name.to_string(),
            redirect_uri: grant.redirect_uri.clone(),
            resource: grant.resource.clone(),
            connected_at: grant.connected_at,
            last_used_at: log.last_visit_of(&grant.id),
        };
        Ok(connected.map(describe).collect())
    }

    /// Ends the grants of a Bearer that was replaced, at whichever port they were made.
    pub fn end_grants_of(&self, bearer: &Bearer) -> Result<()> {
        let mark = bearer.mark(&self.key()?);
        self.update(|state| state.grants.retain(|grant| grant.bearer != mark))
    }

    /// False if there was no such client.
    pub fn revoke(&self, id: &str) -> Result<bool> {
        self.update(|state| state.grants.extract_if(.., |grant| &*grant.id == id).count() > 0)
    }

    /// A client gives up its own grant, by either of its tokens (RFC 7009).
    pub fn surrender(&self, token: &str) -> Result<()> {
        let (state, token) = (self.read()?, Digest::of(token));
        let holds = |grant: &&Grant| grant.access.iter().chain([&grant.next]).any(|issued| issued.digest == token);
        state.grants.iter().find(holds).map_or(Ok(()), |grant| self.revoke(&grant.id).map(drop))
    }
}

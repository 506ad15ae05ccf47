use serde_json::json;

use super::{AuditKind, Grant};
use crate::{
    state::{Address, State},
    testing::{CHANNEL, OWNER, any_approval, limits, state, state_with},
};

fn user(id: &str) -> Address {
    Address::new(CHANNEL, id)
}

fn code(state: &mut State) -> String {
    state.start_pairing();
    state.pairing.clone().unwrap().code
}

#[test]
fn the_first_to_write_is_only_audited() {
    let mut state = state_with(json!({ "allowFrom": [] }), limits());
    (0..300).for_each(|_| state.hear_in("7", "7", "my private words"));
    assert!(state.authorised().is_empty() && state.kept.inbox.is_empty() && state.texts().is_empty());
    let entries: Vec<_> = state.kept.audit.values().map(|it| (it.kind, it.count, it.detail.as_str())).collect();
    assert_eq!(entries, [(AuditKind::StrangerMessage, 300, "")]);
    (0..300).for_each(|id| state.hear_in(&format!("9{id}"), "-5", "hello"));
    assert_eq!(state.kept.audit.len(), 200);
}

#[test]
fn a_stranger_gets_one_notice_when_the_config_says_so() {
    let mut state = state_with(json!({ "denyUnauthorized": false }), limits());
    (0..3).for_each(|_| state.hear_in("7", "7", "hello"));
    assert_eq!(state.texts(), ["You may not use this bot. Your id: 7"]);
}

#[test]
fn a_code_pairs_one_user_once_and_not_after_it_has_expired() {
    let mut state = state();
    let first = code(&mut state);
    state.hear_in("6", "6", "2222-2222");
    state.hear_in("7", "7", &format!("/pair {}", first.to_lowercase().replace('-', " ")));
    state.hear_in("8", "8", &first);
    let second = code(&mut state);
    state.pairing.as_mut().unwrap().expires_at = 1;
    state.hear_in("9", "9", &second);
    assert_eq!(state.authorised(), [(user(OWNER), Grant::Config), (user("7"), Grant::Paired)]);
    assert!(state.kept.inbox.is_empty());
}

#[test]
fn an_id_counts_only_on_its_own_channel_and_a_listed_group_authorises_nobody() {
    let mut state = state_with(json!({ "allowFrom": [1, -5, "feishu:ou_a", "qq:c:B"] }), limits());
    for (channel, id, allowed) in [("weixin", "1", false), ("feishu", "ou_a", true), ("qq", "qq:c:B", true)] {
        assert_eq!(state.grant_of(&Address::new(channel, id)).is_some(), allowed);
    }
    state.hear_in("7", "-5", "hello");
    assert!(state.kept.inbox.is_empty());
}

#[test]
fn an_id_that_a_third_party_channel_has_claimed_is_nobodys_while_that_is_away() {
    let mut state = state();
    state.kept.claims.insert(Address::new("pager", OWNER), 5);
    assert_eq!(state.grant_of(&user(OWNER)), None);
}

#[test]
fn a_member_neither_sees_nor_decides_the_cards_of_other_sessions() {
    let mut state = state();
    state.allow(&user("7")).unwrap();
    let mut answered = state.ask(any_approval());
    assert_eq!(state.deliver_all().len(), 1);
    assert_eq!(state.show_cards_again(&user("7"), false), 0);
    for text in ["P1=1", "approve all"] {
        state.hear_in("7", "7", text);
    }
    assert!(answered.try_recv().is_err());
}

#[test]
fn nothing_more_goes_to_someone_who_is_removed() {
    let mut state = state();
    state.allow(&user("7")).unwrap();
    state.hear_in("7", "7", "a task");
    state.bind(&user("7"), "s");
    state.post(&user("7"), "a reply");
    state.remove_person(&user("7")).unwrap();
    assert!(state.texts().is_empty() && state.kept.sessions.is_empty() && state.kept.inbox.is_empty());
}

#[test]
fn writing_in_a_group_does_not_bring_an_owners_cards_there() {
    let mut state = state();
    state.hear_in(OWNER, "-5", "hello");
    assert_eq!(state.owner_chats(), [user(OWNER)]);
}

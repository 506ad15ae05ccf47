//! The console's longer answers.

use crate::{
    dsh::{Choice, SessionDetails},
    language::Language,
    state::State,
    status::Phase,
};

pub fn help(language: Language, of_dsh: &[String]) -> String {
    let own = say!(
        language,
        "Any other text goes to this chat's agent.

Cards
1 or 2: allow or reject the one open card
P3=1 P4=2: by number
P5=Q1=2 Q2=1,3: answer questions
/history: show the open cards again
/rp, /rq: reject all approvals, or all questions

Session
/status, /stop
/session list|new|status|switch <n>
/workspace list|switch <n|path|title>
/preset list|switch <n|name>
/model status
/perm status|switch <name>

Messages
/silent on|off: only final replies
/notify on|off: cards of other sessions
/tasks on|off: a notice when a turn ends
/enter queue|steer: what a message does to a running turn
/next: send what is held back
/reach: the channels",
        "其他文字会发给此聊天的智能体。

卡片
1 或 2：允许或拒绝唯一的待处理卡片
P3=1 P4=2：按编号回复
P5=Q1=2 Q2=1,3：回答问题
/history：重新显示待处理卡片
/rp、/rq：拒绝全部审批、全部提问

会话
/status、/stop
/session list|new|status|switch <序号>
/workspace list|switch <序号|路径|名称>
/preset list|switch <序号|名称>
/model status
/perm status|switch <名称>

消息
/silent on|off：只发最终回复
/notify on|off：其他会话的卡片
/tasks on|off：每轮结束时通知
/enter queue|steer：运行中收到消息时排队或插话
/next：发送被暂缓的消息
/reach：各渠道状态",
    );
    let theirs: Vec<_> = of_dsh.iter().filter(|name| *name != "reach").map(|name| format!("/{name}")).collect();
    if theirs.is_empty() { own } else { format!("{own}\n\nDSH\n{}", theirs.join(" ")) }
}

pub fn bridge(state: &State, language: Language) -> String {
    let mut lines = Vec::new();
    for channel in state.channels().into_iter().filter(|channel| channel.phase != Phase::Unconfigured) {
        let mut facts = vec![match channel.phase {
            Phase::Online => say!(language, "online", "在线"),
            _ => channel.cause.unwrap_or_else(|| say!(language, "connecting", "连接中")),
        }];
        let waiting = channel.waiting;
        facts.extend((waiting > 0).then(|| say!(language, "{waiting} waiting", "{waiting} 条待发")));
        facts.extend(channel.held_because);
        lines.push(format!("{}: {}", channel.id, facts.join(", ")));
    }
    if lines.is_empty() {
        lines.push(say!(
            language,
            "No channel is set up. See Settings → IM Bridge.",
            "尚未设置渠道，请见 设置 → IM Bridge。"
        ));
    }
    let cards = state.cards.len();
    lines.push(say!(language, "Open cards: {cards}", "待处理卡片：{cards}"));
    let word = |on| if on { "on" } else { "off" };
    let switches = state.switches;
    lines.push(format!(
        "/silent {} · /notify {} · /tasks {} · /enter {}",
        word(switches.silent),
        word(switches.cross_session_notify),
        word(switches.notify_task_events),
        format!("{:?}", switches.queue_mode).to_lowercase(),
    ));
    lines.join("\n")
}

pub fn session(state: &State, details: Option<&SessionDetails>, language: Language) -> String {
    let Some(SessionDetails { session, preset, model, permission, .. }) = details else {
        return say!(
            language,
            "This chat has no session. Your next message starts one.",
            "此聊天还没有会话，发送消息即可开始。"
        );
    };
    let queued = state.waiting_prompts(&session.id).len();
    let activity = if state.running.contains(&session.id) {
        say!(language, "working, {queued} queued", "运行中，{queued} 条排队")
    } else {
        say!(language, "idle", "空闲")
    };
    let title = session.title.as_ref().unwrap_or(&session.id);
    let facts = [
        Some(say!(language, "Session: {title} ({activity})", "会话：{title}（{activity}）")),
        session.cwd.as_ref().map(|cwd| say!(language, "Workspace: {cwd}", "工作区：{cwd}")),
        preset.as_ref().map(|preset| say!(language, "Preset: {preset}", "预设：{preset}")),
        model.as_ref().map(|model| say!(language, "Model: {model}", "模型：{model}")),
        permission.as_ref().map(|permission| say!(language, "Permission: {permission}", "权限：{permission}")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn choices(listed: &[Choice], current: Option<&str>, with_ids: bool, language: Language) -> String {
    let line = |(index, Choice { id, title }): (usize, &Choice)| {
        let mark = if current == Some(id) { " ←" } else { "" };
        let id = if with_ids && id != title { format!(" ({id})") } else { String::new() };
        format!("{}) {title}{id}{mark}", index + 1)
    };
    let lines: Vec<_> = listed.iter().enumerate().map(line).collect();
    if lines.is_empty() { say!(language, "There are none.", "暂无。") } else { lines.join("\n") }
}

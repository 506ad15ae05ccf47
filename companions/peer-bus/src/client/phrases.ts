import { useText as useAnyText } from '../../../../kit/host/client/text.tsx'
import type { Phrase } from '../../../../kit/host/phrases.ts'

export const phrases = {
  title: ['Peer Bus', '会话总线'],
  intro: [
    'Sessions can message, ask and wake each other, but only where you permit it.',
    '会话之间可以互发消息、提问和唤醒，但仅限于你允许的范围。',
  ],
  alone: ['Only sessions of this DSH process take part.', '仅限当前 DSH 进程中的会话。'],
  peers: ['Other DSH processes on the bus: {count}.', '总线上的其他 DSH 进程：{count} 个。'],
  permissions: ['Who may message whom', '谁可以给谁发消息'],
  nobody: ['No session may message another.', '目前任何会话都不能给其他会话发消息。'],
  howToAllow: [
    'Type `/bus allow <id or title>` in the session that is to receive. `/bus id` shows a session’s id.',
    '在接收方会话中输入 `/bus allow <ID 或标题>` 即可授权。`/bus id` 可查看会话 ID。',
  ],
  to: ['to', '发给'],
  granted: ['Granted', '授权于'],
  alsoRuled: ['A rule in the config permits this too.', '配置中的规则同样允许此通信。'],
  revoke: ['Revoke', '撤销'],
  revokeNamed: ['Revoke {from} to {to}', '撤销 {from} 给 {to} 发消息的权限'],
  rule: ['Config rule', '配置规则'],
  ruleHint: ['Change it in cordis.patch.yml.', '请在 cordis.patch.yml 中修改。'],
  anyWorkspace: ['Sessions that share a workspace', '同一工作区内的会话'],
  oneWorkspace: ['Sessions in {cwd}', '{cwd} 中的会话'],
  withSubagents: [
    'Subagents included. Never to a session with wider permissions.',
    '包含子智能体。不能发给权限更大的会话。',
  ],
  withoutSubagents: [
    'No subagents. Never to a session with wider permissions.',
    '不含子智能体。不能发给权限更大的会话。',
  ],
  traffic: ['Recent traffic', '最近的通信'],
  noTraffic: ['Nothing has been sent yet.', '还没有任何通信。'],
  'kind.message': ['Message', '消息'],
  'kind.question': ['Question', '提问'],
  'kind.answer': ['Answer', '回答'],
  'kind.notice': ['No answer', '未获回答'],
  'fate.queued': ['Waiting', '排队中'],
  'fate.claimed': ['Delivered', '已送达'],
  'fate.received': ['Delivered', '已送达'],
  'fate.discarded': ['Discarded', '已丢弃'],
  'fate.unknown': ['Refused', '已拒绝'],
} as const satisfies Record<string, Phrase>

export const useText = useAnyText<keyof typeof phrases>

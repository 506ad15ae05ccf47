/** Tells the engine what sessions do. Whole replies are relayed, since a stream also carries attempts that fail. */
import { isSubagent, nameOf, plain, type Host, type SessionEvent } from './host.ts'
import type { Plugin } from './plugin.ts'

export function relaySessions(host: Host, plugin: Plugin): void {
  host.on('agent/status', ({ agent, status }) =>
    plugin.reach?.setRunning(agent.session.header.id, status === 'running'),
  )
  host.on('session/event', (session, event) => {
    const news = plugin.reach && !isSubagent(session) && newsOf(event)
    if (news) plugin.reach?.tell(plain({ ...news, session: nameOf(host, session) }))
  })
}

function newsOf(event: SessionEvent) {
  switch (event.type) {
    case 'turn/start':
      return { event: 'turnStart' } as const
    case 'assistant/message': {
      const parts = event.data.message.content.filter(({ type }) => type === 'text')
      const text = parts.map((part) => part.text).join('\n')
      return text.trim() ? ({ event: 'reply', text } as const) : undefined
    }
    case 'turn/end':
      return { event: 'turnEnd', kind: event.data.reason.kind, error: event.data.reason.error?.message } as const
    default:
      return undefined
  }
}

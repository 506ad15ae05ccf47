/** Puts the bus's messages into inboxes, and reports what becomes of them. Nothing else of ours enters a session's log. */
import type { InboxMessage, Observation, Placed } from '../../index.js'
import type { Agent, Dsh, Log, Message, SessionEvent } from './dsh.ts'
import { isSubagent } from './sessions.ts'

/** Never `user`, which carries a person's authority. */
const sourceKind = 'peer-bus-message'

/** DSH cannot bring an older log up to date once it holds a source that DSH does not know. */
const oldestLogFormat = 4

const isOurs = (message: Message) => message.source.kind === sourceKind

/** DSH stops a subagent for good, but any other session that it unloads can be loaded again. */
export function isShutdown(session: Log, cause: { kind: string } | undefined): boolean {
  return cause?.kind === 'disposed' && !isSubagent(session.header)
}

function observationOf(session: Log, event: SessionEvent): Observation | undefined {
  switch (event.type) {
    case 'user/message':
      return isOurs(event.data) ? { type: 'read', id: event.data.id } : undefined
    case 'assistant/message': {
      const blocks = event.data.message.content.filter(({ type }) => type === 'text')
      const text = blocks.map((block) => block.text).join('')
      return text ? { type: 'said', turn: event.data.turn, text } : undefined
    }
    case 'turn/end': {
      const { turn, reason } = event.data
      return { type: 'ended', turn, reason: isShutdown(session, reason.reason) ? 'interrupted' : reason.kind }
    }
    default:
      return undefined
  }
}

export class Inboxes {
  readonly #dsh: Dsh
  readonly #report: (session: string, observation: Observation) => void
  /** What the bus is itself taking out, of which it needs no word. */
  #taking: string | undefined
  /** Steers that DSH has put among the followups. */
  readonly #deferred = new Set<string>()

  constructor(dsh: Dsh, report: (session: string, observation: Observation) => void) {
    this.#dsh = dsh
    this.#report = report
  }

  watch(): void {
    const [dsh, report] = [this.#dsh, this.#report]
    for (const { id } of dsh.agents.list()) report(id, { type: 'loaded' })
    dsh.on('agent/created', ({ agent }) => report(agent.id, { type: 'loaded' }))
    dsh.on('agent/disposed', ({ agent }) => report(agent.id, { type: 'unloaded' }))
    dsh.on('agent/inbox/claimed', ({ agent, message, turn }) => {
      this.#deferred.delete(message.id)
      if (isOurs(message)) report(agent.id, { type: 'claimed', id: message.id, turn })
    })
    dsh.on('session/event', (session, event) => {
      // A subagent's prompt is of kind `user` too.
      const human = event.type === 'user/message' && event.data.source.kind === 'user' && !isSubagent(session.header)
      const observation = human ? { type: 'human' as const } : observationOf(session, event)
      if (observation) report(session.header.id, observation)
    })

    const turnSignals = new WeakMap<Agent, AbortSignal>()
    dsh.on('agent/pre-step', ({ agent, signal }, next) => {
      turnSignals.set(agent, signal)
      return next()
    })
    dsh.on('agent/inbox/discarded', ({ agent, message }) => {
      if (!isOurs(message) || message.id === this.#taking) return
      // On its way down DSH empties the inbox, and only then says why. Those messages are put back at the next load.
      queueMicrotask(() => {
        if (isShutdown(agent.session, turnSignals.get(agent)?.reason)) return
        report(agent.id, { type: 'removed', id: message.id })
      })
    })
  }

  put(session: string, { id, text, from, askId, steer, replaces }: InboxMessage): Placed {
    const agent = this.#agent(session)
    if (agent.session.header.version < oldestLogFormat) throw new Error('the bus needs DSH 0.2.1 or later')
    const source = { kind: sourceKind, form: 'relay', senderSessionId: from, ...(askId ? { askId } : {}) }
    const message = { id, role: 'user', content: [{ type: 'text', text }], source }
    const busy = agent.status === 'running'
    // After a cancelled turn an idle session still has its queue, and a replacement alone would not start on it.
    if (replaces && busy && this.#quietly(replaces, () => agent.inbox.replace(replaces, message))) {
      if (this.#deferred.delete(replaces)) this.#deferred.add(id)
      return { busy, replaced: true }
    }
    if (steer) this.#steer(agent, message)
    else agent.followup(message)
    return { busy, replaced: replaces ? this.take(session, replaces) : false }
  }

  /** While a turn is being cancelled, DSH queues a steer for a later turn. The next steer must not overtake it. */
  #steer(agent: Agent, message: Message): void {
    const deferred = agent.inbox.nextTurn.filter(({ id }) => this.#deferred.delete(id))
    for (const { id } of deferred) this.take(agent.id, id)
    for (const next of [...deferred, message]) {
      agent.steer(next)
      if (agent.inbox.nextTurn.at(-1)?.id === next.id) this.#deferred.add(next.id)
    }
  }

  take(session: string, id: string): boolean {
    return this.#quietly(id, () => this.#agent(session).inbox.remove(id))
  }

  holds(session: string, id: string): boolean {
    const { nextTurn, nextStep } = this.#agent(session).inbox
    return [...nextTurn, ...nextStep].some((message) => message.id === id)
  }

  replay(id: string, messageIds: string[]): void {
    const { session } = this.#agent(id)
    const wanted = new Set(messageIds)
    let [turn, begun] = [0, false]
    for (const event of session.snapshotEvents()) {
      if (event.type === 'turn/start') turn = event.data.turn
      if (event.type === 'user/message' && wanted.has(event.data.id)) {
        begun = true
        this.#report(id, { type: 'claimed', id: event.data.id, turn })
      }
      const observation = begun && observationOf(session, event)
      if (observation) this.#report(id, observation)
    }
  }

  #agent(id: string): Agent {
    const agent = this.#dsh.agents.get(id)
    if (!agent) throw new Error('the session was unloaded just now; try again')
    return agent
  }

  #quietly(id: string, change: () => boolean): boolean {
    this.#taking = id
    try {
      return change()
    } finally {
      this.#taking = undefined
    }
  }
}

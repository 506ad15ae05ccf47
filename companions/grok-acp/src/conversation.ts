/** One DSH session whose model is an engine. */
import { codeOf, messageOf } from '../../../kit/host/errors.ts'
import type { Ask, Links, Outcome, Session } from '../index.d.ts'
import { put } from './asks.ts'
import { listEngineCommands } from './commands.ts'
import { service, type Agent, type HostContext, type Message, type ModelCall } from './host.ts'
import { contentOf, isForEngine, message, UNPROMPTED } from './prompt.ts'
import type { Runner } from './runner.ts'
import { Seat } from './seat.ts'
import { Turn } from './turn.ts'

export class Conversation {
  readonly seat: Seat
  readonly #ctx: HostContext
  readonly #agent: Agent
  /** Taken from DSH's inbox, and not sent yet. */
  #unsent: Message[] = []
  #turn?: Turn
  #nextTurn = Promise.withResolvers<Turn>()
  #lateFailure?: string
  #isWaking = false
  #commands?: { dispose(): unknown }

  constructor(ctx: HostContext, agent: Agent, runner: Runner, links: Links) {
    this.#ctx = ctx
    this.#agent = agent
    this.seat = new Seat(runner, links, agent.session, (session) => void this.#attend(session).catch(warn))
  }

  get engine() {
    return this.seat.runner.engine
  }

  get isInTurn(): boolean {
    return this.#turn?.isOver === false
  }

  claimed(claimed: Message): void {
    if (isForEngine(claimed)) this.#unsent.push(claimed)
  }

  followMode(session = this.seat.session): void {
    session?.setAccess(this.#ctx.get('sandboxPolicy')?.resolve({ session: this.#agent.session }).mode ?? 'read-only')
  }

  /** One step of DSH's loop. A message that the user sent meanwhile becomes a second prompt. */
  async *stream(call: ModelCall): AsyncGenerator<object> {
    const blocks = { count: 0 }
    try {
      this.throwLateFailure()
      let kind: string
      do {
        const turn = this.#turn?.isOver === false ? this.#turn : await this.#begin(call)
        kind = yield* turn.step(this.#agent.session, blocks)
      } while (kind === 'stop' && this.#unsent.length > 0)
      yield { type: 'finish', reason: { kind } }
    } catch (error) {
      call.signal.throwIfAborted()
      const failure = { message: messageOf(error), code: (codeOf(error) ?? 'engine_failed').toUpperCase() }
      if (blocks.count > 0) this.#lateFailure = failure.message
      yield { type: 'finish', reason: blocks.count > 0 ? { kind: 'stop' } : { kind: 'error', failure } }
    }
  }

  /** DSH drops the text of a step that fails. So such a step ends well, and the turn fails right after it. */
  throwLateFailure(): void {
    if (this.#lateFailure) throw new Error(this.#lateFailure)
  }

  async outcome(callId: string): Promise<Outcome> {
    if (!this.#turn) throw new Error('The engine made no such call.')
    return this.#turn.outcome(callId)
  }

  /** DSH can end its turn first, on a cancel or a fault of its own. */
  turnEnded(): void {
    this.#unsent = []
    this.#lateFailure = undefined
    if (this.isInTurn) this.#turn?.session.cancel()
    this.#turn?.end()
  }

  close(): Promise<void> {
    this.turnEnded()
    this.#commands?.dispose()
    return this.seat.close()
  }

  async #begin({ messages, signal }: ModelCall): Promise<Turn> {
    const { seat } = this
    const release = seat.runner.hold()
    try {
      const unsent = this.#unsent.splice(0)
      const content = await contentOf(this.#ctx, unsent)
      const hasHistory = messages.some(({ role }) => role === 'assistant')
      const prepare = (session: Session) => (this.followMode(session), session.prepare())
      const session = await unlessAborted(signal, seat.ready(hasHistory, prepare))
      if (unsent.length > 0) {
        await seat.prompted(session)
        signal.throwIfAborted()
        session.prompt(content)
      } else if (session.hasUnprompted()) session.listen()
      this.#turn = new Turn(session, signal, (error) => (seat.runner.failed(error), release()))
    } catch (error) {
      release()
      throw error
    }
    this.#nextTurn.resolve(this.#turn)
    this.#nextTurn = Promise.withResolvers()
    return this.#turn
  }

  async #attend(session: Session): Promise<void> {
    this.followMode(session)
    for (let notice; (notice = await session.nextNotice());) {
      if (notice.type === 'ask') void this.#ask(session, notice.id, notice.ask)
      else if (notice.type === 'unprompted') this.#wake(session).catch(warn)
      else {
        await this.#commands?.dispose()
        this.#commands = listEngineCommands(service(this.#ctx, 'commands'), this.#agent, session.settings().commands)
      }
    }
  }

  async #ask(session: Session, id: number, ask: Ask): Promise<void> {
    // DSH takes approvals only within a turn.
    const turn = this.#turn?.isOver === false ? this.#turn : await this.#nextTurn.promise
    const isShown = (callId: string) => turn.isShown(callId)
    const asking = { ctx: this.#ctx, agent: this.#agent, engine: this.engine.name, signal: turn.signal, isShown }
    const isCurrent = turn.session === session && session.isAsking(id)
    // DSH throws when the user dismisses a question.
    const answer = isCurrent ? await put(ask, asking).catch(() => undefined) : undefined
    session.answer(id, answer ?? { type: 'cancelled' })
  }

  async #wake(session: Session): Promise<void> {
    if (this.#isWaking) return
    this.#isWaking = true
    await this.#agent.whenIdle().finally(() => (this.#isWaking = false))
    if (!session.hasUnprompted()) return
    this.#agent.followup(message(UNPROMPTED, `${this.engine.name} reports on its work in the background.`))
  }
}

export function warn(error: unknown): void {
  console.warn(`grok-acp: ${messageOf(error)}`)
}

/** The work itself goes on: other sessions may be waiting for the same process. */
function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

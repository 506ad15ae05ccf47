/** Does what the engine asks of DSH's sessions. */
import { setTimeout as sleep } from 'node:timers/promises'
import { expandTilde } from '../../../../kit/host/home.ts'
import type { Call, Choice, Listing, SessionDetails } from '../../index.d.ts'
import { nameOf, never, type Agent, type Host, type Services } from './host.ts'

type SessionCall = Exclude<Call, { call: 'saveCredential' | 'pushed' | 'channelSend' | 'channelTyping' }>

const NEEDED = ['sessionController', 'workspaceRegistry', 'commands', 'sessions'] as const
/** A message can arrive while DSH is still starting. */
const SERVICES_WITHIN_MS = 60_000
const SESSIONS_LISTED = 15

type Needed = Pick<Services, (typeof NEEDED)[number]>

/** A prompt that DSH has not yet logged. */
interface Handed {
  agent: Agent
  /** False if DSH knew the request already. */
  inserted: boolean
  taken: PromiseWithResolvers<void>
}

export class Sessions {
  readonly #host: Host
  readonly #handed = new Map<string, Handed>()
  readonly #unloaded = new AbortController()
  readonly #services = Promise.withResolvers<void>()
  #dsh?: Needed

  constructor(host: Host) {
    this.#host = host
    host.effect(() => () => this.#unloaded.abort())
    host.inject([...NEEDED], (dsh) => {
      this.#dsh = dsh
      this.#services.resolve()
    })
    host.on('agent/inbox/inserted', ({ message }) => {
      const handed = this.#handed.get(message.source.rpcId ?? '')
      if (handed) handed.inserted = true
    })
    host.on('agent/inbox/discarded', ({ agent }) => this.#releaseDropped(agent.session))
    host.on('session/event', (session, event) => {
      if (event.type === 'user/message') this.#handed.get(event.data.source.rpcId ?? '')?.taken.resolve()
      // What a shutdown cuts off stays with the engine, which hands it over again.
      if (event.type === 'turn/end' && event.data.reason.reason?.kind !== 'disposed') this.#releaseDropped(session)
    })
  }

  /** Once the plugin unloads, a failure is the shutdown's. It gets no answer, so the engine keeps the message. */
  answer(call: SessionCall): Promise<unknown> {
    const { signal } = this.#unloaded
    if (signal.aborted) return never()
    return this.#run(call).catch((error: unknown) => (signal.aborted ? never() : Promise.reject(error)))
  }

  async #run(call: SessionCall): Promise<unknown> {
    if (!this.#dsh) await Promise.race([this.#services.promise, sleep(SERVICES_WITHIN_MS, null, { ref: false })])
    const dsh = this.#dsh
    if (!dsh) throw new Error('This profile has no sessions for a chat. Use the web profile.')
    switch (call.call) {
      case 'createSession': {
        const { id: workspaceId } = await dsh.workspaceRegistry.create(expandTilde(call.workspace ?? process.cwd()))
        return (await dsh.sessionController.create({ workspaceId, agentPreset: call.preset ?? undefined })).sessionId
      }
      case 'describe':
        return this.#describe(dsh, call.session)
      case 'prompt':
        return this.#prompt(dsh, call)
      case 'logged':
        return this.#logged(dsh, call.request)
      case 'cancel':
        return void dsh.sessionController.cancel({ sessionId: call.session })
      case 'command': {
        const agent = await resume(dsh, call.session)
        const done = agent && (await dsh.commands.execute(agent, call.line, [], this.#unloaded.signal))
        return done && (done.result.text ?? '')
      }
      case 'list':
        return this.#list(dsh, call.what)
    }
  }

  async #describe(dsh: Needed, id: string): Promise<SessionDetails | undefined> {
    const agent = await resume(dsh, id)
    if (!agent) return undefined
    const host = this.#host
    return {
      session: nameOf(host, agent.session),
      preset: host.get('agentPresets')?.composedPreset(agent.ctx),
      model: (agent.session.requestHeader()?.config ?? host.get('agentDefaultModel')?.currentSelection())?.model,
      permission: host.get('permissionPresets')?.current(agent.session),
      commands: dsh.commands.list(agent).map(({ name }) => name),
    }
  }

  async #prompt(dsh: Needed, { session, request, text, steer }: Extract<Call, { call: 'prompt' }>): Promise<boolean> {
    const agent = await resume(dsh, session)
    if (!agent) return false
    // DSH's queue survives a crash, but nothing wakes the agent for what is in it.
    const leftover = queued(agent, request)
    if (leftover) agent.inbox.remove(leftover.id)
    const handed = { agent, inserted: false, taken: Promise.withResolvers<void>() }
    this.#handed.set(request, handed)
    const prompt = { sessionId: session, requestId: request, content: [{ type: 'text', text }] }
    try {
      await dsh.sessionController.prompt({ ...prompt, mode: steer ? 'steer' : 'queue' }, this.#unloaded.signal)
    } catch (error) {
      this.#handed.delete(request)
      throw error
    }
    if (!handed.inserted) handed.taken.resolve()
    return true
  }

  async #logged(dsh: Needed, request: string): Promise<void> {
    const handed = this.#handed.get(request)
    if (!handed) return
    await handed.taken.promise
    this.#handed.delete(request)
    await dsh.sessions.flush(handed.agent.session)
  }

  /** Someone took the prompt out of the queue, or its turn ended before it was logged. */
  #releaseDropped(session: Agent['session']): void {
    for (const [request, { agent, inserted, taken }] of this.#handed) {
      if (agent.session === session && inserted && !queued(agent, request)) taken.resolve()
    }
  }

  async #list({ workspaceRegistry, sessionController }: Needed, what: Listing): Promise<Choice[]> {
    if (what === 'workspaces') return workspaceRegistry.list().map(({ path, title }) => ({ id: path, title }))
    if (what === 'presets') {
      const presets = (await this.#host.get('agentPresets')?.list()) ?? []
      return presets.map(({ id, name }) => ({ id, title: name ?? id }))
    }
    const { items } = await sessionController.list({}, this.#unloaded.signal)
    const archived = new Set(workspaceRegistry.archivedSessionIds)
    return items
      .filter(({ sessionId, blank, origin }) => !blank && origin !== 'subagent' && !archived.has(sessionId))
      .toSorted((a, b) => b.updatedAt - a.updatedAt)
      .slice(0, SESSIONS_LISTED)
      .map(({ sessionId, projections }) => ({ id: sessionId, title: projections?.values?.title ?? sessionId }))
  }
}

/** Undefined if the session is deleted, or archived, which would swallow a prompt. */
async function resume({ sessionController, workspaceRegistry }: Needed, id: string): Promise<Agent | undefined> {
  if (workspaceRegistry.archivedSessionIds.includes(id)) return undefined
  const found = await sessionController.resolveAgent(id)
  if ('agent' in found) return found.agent
  if (found.error.code === 'session/not-found') return undefined
  throw found.error
}

function queued({ inbox }: Agent, request: string) {
  return [...inbox.nextTurn, ...inbox.nextStep].find(({ source }) => source.rpcId === request)
}

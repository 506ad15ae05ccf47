/** What the page may ask of the host. */
import { notInstalled, programOf } from './engines.ts'
import { service, type Agent } from './host.ts'
import type { Plugin } from './plugin.ts'
import type { Dials } from './seat.ts'

export interface Offer {
  id: string
  name: string
  /** Why it can't start. */
  problem?: string
}

interface InSession {
  sessionId: string
}

export function pageMethods(plugin: Plugin) {
  const { ctx, config } = plugin
  /** The preset that a session had before it was switched to an engine. */
  const ownPresets = new WeakMap<Agent, string>()

  async function agentOf(sessionId: string): Promise<Agent> {
    const found = await service(ctx, 'sessionController').resolveAgent(sessionId)
    if ('error' in found) throw found.error
    return found.agent
  }

  async function backToDsh(agent: Agent): Promise<void> {
    const listed = (await ctx.agentPresets.list()).map(({ id }) => id)
    const isOwn = (id?: string) => id && listed.includes(id) && config.engines.every((engine) => engine.id !== id)
    await ctx.agentPresets.select(
      agent,
      [ownPresets.get(agent), ctx.agentPresets.defaultId, ...listed].find(isOwn) ?? '',
    )
  }

  const seatOf = async (sessionId: string) => plugin.conversation(await agentOf(sessionId)).seat

  return {
    engines: async (): Promise<Offer[]> =>
      (await plugin.offered()).map((engine) => ({
        id: engine.id,
        name: engine.name,
        problem: config.problem ?? (programOf(engine) ? undefined : notInstalled(engine)),
      })),

    /** Without an engine, back to DSH. An engine that does not start leaves the session DSH's. */
    async switch({ sessionId, engine }: InSession & { engine?: string }): Promise<void> {
      const agent = await agentOf(sessionId)
      if (!engine) return backToDsh(agent)
      const preset = ctx.sessionProjections.stateOf(agent.session, 'agentPreset')
      if (preset && !plugin.find(agent)) ownPresets.set(agent, preset)
      await ctx.agentPresets.select(agent, engine)
      try {
        await plugin.conversation(agent).seat.use(() => {})
      } catch (error) {
        // The user may have sent a message meanwhile, which locks the choice.
        await backToDsh(agent).catch(() => {})
        throw error
      }
    },

    /** With `start`, all that the engine offers. Without, what is known without starting it. */
    async dials({ sessionId, start }: InSession & { start?: boolean }): Promise<Dials> {
      const seat = await seatOf(sessionId)
      return start ? seat.use((session) => session.settings()) : seat.dials()
    },

    async choose({ sessionId, dial, value }: InSession & { dial: keyof Dials; value: string }): Promise<Dials> {
      if (dial !== 'model' && dial !== 'effort') throw new Error('Only the model and the effort can be chosen.')
      return (await seatOf(sessionId)).choose(dial, value)
    },
  }
}

export type PageMethods = ReturnType<typeof pageMethods>

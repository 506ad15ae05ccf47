/**
 * Lets Grok Build, Codex, Claude Code, Gemini, opencode or another ACP agent be the agent of a DSH session.
 * DSH's own loop runs, with the engine as its model. No fault here stops DSH or reaches its own sessions.
 */
import { anyConfig, type Context } from '../../../kit/host/context.ts'
import { dshHome } from '../../../kit/host/home.ts'
import { serveMethods } from '../../../kit/host/routes.ts'
import { addon } from './addon.ts'
import { presetCommands } from './commands.ts'
import { parseConfig } from './config.ts'
import { warn } from './conversation.ts'
import type { Agent, HostContext } from './host.ts'
import { mirrors } from './mirrors.ts'
import { pageMethods } from './page-methods.ts'
import { NEEDS, Plugin } from './plugin.ts'

export const name = 'grok-acp'
export const Config = anyConfig

/** A live session keeps its preset's tools when the row is reloaded, so they look the plugin up at each call. */
let running: Plugin | undefined

export function apply(ctx: HostContext & Context, row?: { presetOf?: string }): void {
  if (row?.presetOf) return applyPreset(ctx, row.presetOf)
  const host: HostContext = ctx
  host.inject([...NEEDS], (scope) => {
    try {
      if (typeof scope.agentPresets.register !== 'function') throw new Error('It needs DSH 0.2.1 or later.')
      const config = parseConfig(row, dshHome(ctx))
      if (config.problem) warn(config.problem)
      const plugin = (running = new Plugin(scope, addon(), config))
      scope.effect(() => plugin.start())
      serveMethods(scope as unknown as Context, 'grok-acp', pageMethods(plugin))
    } catch (error) {
      warn(error)
    }
  })
}

/** What is registered here exists only in the sessions of that engine's preset. */
function applyPreset(ctx: HostContext, id: string): void {
  const engine = running?.config.engines.find((it) => it.id === id)
  if (!engine) return
  const conversation = (agent: Agent) => {
    if (!running) throw new Error('The plugin is not running.')
    return running.conversation(agent)
  }
  ctx.inject(['tools'], ({ tools }) => {
    for (const mirror of mirrors((agent, callId) => conversation(agent).outcome(callId))) tools.register(mirror)
  })
  ctx.inject(['commands'], ({ commands }) => {
    for (const command of presetCommands(engine, conversation)) commands.register(command)
  })
}

/** `/bridge`. Its arguments and results enter the session log, so they never hold a secret. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Command, CommandResult } from '../../kit/host/context.ts'
import { messageOf } from '../../kit/host/errors.ts'
import type { Manager } from './manager.ts'
import { sentence } from './problems.ts'
import { describe } from './status.ts'

const newUrlPatienceMs = 20_000

type Action = (manager: Manager, sessionId: string) => Promise<CommandResult>

const actions: Record<string, Action> = {
  async restartTunnel(manager) {
    await manager.status()
    const gateway = manager.gateway()
    const refusal = await gateway.restartTunnel()
    if (refusal) return { kind: 'error', text: sentence(refusal) }
    const deadline = performance.now() + newUrlPatienceMs
    while (gateway.status().tunnel.state === 'STARTING' && performance.now() < deadline) await sleep(100)
    const status = gateway.status()
    return { kind: status.tunnel.state === 'FAILED' ? 'error' : 'success', text: describe(status) }
  },
  async seal(manager, sessionId) {
    const { from_log: fromLog } = await manager.core().bridge.seal(sessionId)
    const gap = `\nTurns taken from the log alone: ${fromLog}. A log shows no change that a command made, and some exit codes only as text.`
    return success(`Sealed. Reviewers can read this session’s work so far as ${sessionId}.${fromLog > 0 ? gap : ''}`)
  },
  async hide(manager, sessionId) {
    await manager.core().bridge.hide(sessionId)
    return success(
      'Hidden. For reviewers this session and its subagents do not exist, and new turns are not recorded. /bridge show undoes it.',
    )
  },
  async show(manager, sessionId) {
    await manager.core().bridge.show(sessionId)
    return success(
      'No longer hidden; the workspace rules still apply. Turns made while it was hidden are shared only after /bridge seal.',
    )
  },
}

const hint = Object.keys(actions).join(' | ')

export function bridgeCommand(manager: Manager): Command {
  return {
    name: 'bridge',
    description: 'GPT Bridge: show its state and Current URL, restart the tunnel, or seal, hide or show this session',
    input: { hint },
    async handler({ agent, rawInput }) {
      const word = rawInput.replaceAll(/[\s_-]/g, '').toLowerCase()
      try {
        if (word === '' || word === 'status') return success(describe(await manager.status()))
        const action = Object.entries(actions).find(([name]) => name.toLowerCase() === word)?.[1]
        return (
          (await action?.(manager, agent.session.header.id)) ?? {
            kind: 'error',
            text: `Use /bridge alone, or with one of: ${hint}`,
          }
        )
      } catch (error) {
        return { kind: 'error', text: messageOf(error) }
      }
    },
  }
}

function success(text: string): CommandResult {
  return { kind: 'success', text }
}

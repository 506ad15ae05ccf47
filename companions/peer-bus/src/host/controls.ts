/** What people use. These are the only ways to a grant, and no tool or message reaches them. */
import type { Command } from '../../../../kit/host/context.ts'
import { codeOf, messageOf } from '../../../../kit/host/errors.ts'
import type { PeerBus } from '../../index.js'
import type { Agent, Dsh } from './dsh.ts'
import { describeAgent } from './sessions.ts'

export function busCommand(dsh: Dsh, bus: () => PeerBus): Command {
  return {
    name: 'bus',
    description: 'Choose which sessions may message this one',
    input: { hint: 'id | list | allow <session> | revoke <session>' },
    async handler({ agent, rawInput }) {
      try {
        return { kind: 'success', text: await bus().command(describeAgent(dsh, agent as Agent), rawInput) }
      } catch (error) {
        return { kind: 'error', text: `/bus rejected (${codeOf(error)}): ${messageOf(error)}` }
      }
    },
  }
}

export function pageMethods(bus: () => PeerBus) {
  return {
    overview: async () => bus().overview(),
    revoke: async ({ from, to }: { from: string; to: string }) => bus().revoke(from, to),
  }
}

export type PageMethods = ReturnType<typeof pageMethods>

/** What the plugin offers to agents, to people in DSH and to other plugins. */
import type { Command } from '../../../../kit/host/context.ts'
import { messageOf } from '../../../../kit/host/errors.ts'
import type { Delivery } from '../../index.d.ts'
import { nameOf, plain, type Host, type Tool } from './host.ts'
import type { Plugin } from './plugin.ts'

const refusal = (error: unknown): Delivery => ({ sent: false, queued: false, reason: messageOf(error) })

export function sendTool(host: Host, plugin: Plugin): Tool {
  return {
    name: 'reach_send',
    description:
      'Send a message, and optionally a file from this workspace, to the user’s chat app. ' +
      'If the result says queued, it goes out later by itself: do not send it again.',
    parameters: {
      type: 'object',
      additionalProperties: false,
      required: ['text'],
      properties: {
        text: { type: 'string', description: 'Shown as plain text.' },
        filePath: { type: 'string', description: 'A file inside the workspace.' },
      },
    },
    output: {
      schema: {
        type: 'object',
        required: ['sent', 'queued'],
        properties: { sent: { type: 'boolean' }, queued: { type: 'boolean' }, reason: { type: 'string' } },
      },
      render: (_args, delivery) => [{ type: 'text', text: JSON.stringify(delivery) }],
    },
    execute({ text, filePath }: { text: string; filePath?: string }, { agent }) {
      const session = agent ? plain(nameOf(host, agent.session)) : { id: '' }
      return plugin
        .engine()
        .then((reach) => reach.send(session, text, filePath))
        .catch(refusal)
    },
  }
}

export function pushService(plugin: Plugin) {
  return {
    /** To one authorised user, or else to the owners. `ok` means sent or queued. */
    async notify(user: string | undefined, text: string) {
      const delivery = await plugin
        .engine()
        .then((reach) => reach.push(user, text))
        .catch(refusal)
      return { ok: delivery.sent || delivery.queued, ...delivery }
    },
  }
}

export function reachCommand(plugin: Plugin): Command {
  return {
    name: 'reach',
    description: 'Show or switch IM Bridge',
    input: { hint: '[help | silent on|off | notify on|off | tasks on|off | enter queue|steer | next]' },
    async handler({ rawInput }) {
      try {
        return { kind: 'success', text: await (await plugin.engine()).command(`/reach ${rawInput}`) }
      } catch (error) {
        return { kind: 'error', text: messageOf(error) }
      }
    },
  }
}

/** The tools, as the model sees them. */
import { codeOf, messageOf } from '../../../../kit/host/errors.ts'
import type { PeerBus } from '../../index.js'
import type { Dsh, Tool } from './dsh.ts'
import { isShutdown } from './inboxes.ts'
import { describeAgent } from './sessions.ts'

interface Definition {
  description: string
  properties: Record<string, object>
  required?: string[]
  /** Calls may overlap. Sends may not, so that they keep their order. */
  parallel?: boolean
}

const string = (description: string) => ({ type: 'string', description })
const target = string('A session’s id, the start of its id, or its title. The full id is fastest.')
const timeoutMs = { type: 'integer', description: 'How long to wait, in milliseconds.' }

const definitions: Record<string, Definition> = {
  bus_roster: {
    description: 'List yourself and the other DSH sessions that you may message. Your own subagents have other tools.',
    properties: {},
    parallel: true,
  },
  bus_send: {
    description:
      'Send a message to another DSH session, waking it if need be, and go on. If you need its answer, use bus_ask. ' +
      'Send no bare acknowledgements or thanks: each message costs the other session a turn.',
    properties: {
      target,
      text: string('The message. The target sees nothing else of your session.'),
      texts: {
        type: 'array',
        items: { type: 'string' },
        description: 'Instead of text: up to 50 parts, read in one turn.',
      },
      mode: {
        ...string('followup (default) waits for a turn of its own; steer joins the running turn at its next step.'),
        enum: ['followup', 'steer'],
      },
      supersede: { type: 'boolean', description: 'Replace your newest message that the target has not read yet.' },
    },
    required: ['target'],
  },
  bus_ask: {
    description:
      'Ask another DSH session a question, waking it if need be, and wait for its answer. ' +
      'With status "pending", the answer reaches you later as a message; "discarded" means that none will come.',
    properties: { target, text: string('The question. The target sees nothing else of your session.'), timeoutMs },
    required: ['target', 'text'],
    parallel: true,
  },
  bus_reply: {
    description:
      'Set the answer to the bus question that started this turn, in place of the text you write. ' +
      'It is sent when the turn ends.',
    properties: { text: string('The answer.') },
    required: ['text'],
  },
  bus_wait: {
    description: 'Wait for the next message or late answer from another session, and read it in this turn.',
    properties: {
      from: string('Only from this session.'),
      askId: string('Only the answer to this question.'),
      timeoutMs,
    },
  },
  bus_status: {
    description: 'See what became of a message or question that you sent: queued, claimed, received or discarded.',
    properties: { messageId: string('From bus_send or bus_ask.') },
    required: ['messageId'],
    parallel: true,
  },
}

export function busTools(dsh: Dsh, bus: () => PeerBus): Tool[] {
  let tickets = 0
  return Object.entries(definitions).map(([name, { description, properties, required = [], parallel = false }]) => ({
    name,
    description,
    parameters: { type: 'object', additionalProperties: false, properties, required },
    output: {
      schema: { type: 'object', additionalProperties: true },
      render: (_args, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    isConcurrencySafe: () => parallel,
    async execute(args, { agent, signal }) {
      const ticket = ++tickets
      const cancel = () => bus().cancel(ticket, agent !== undefined && isShutdown(agent.session, signal.reason))
      try {
        const caller = agent && dsh.root.agents.get(agent.id) === agent ? describeAgent(dsh, agent) : null
        const outcome = bus().call(ticket, name, caller, args ?? {})
        signal.addEventListener('abort', cancel)
        if (signal.aborted) cancel()
        return await outcome
      } catch (cause) {
        throw new Error(`${name} rejected (${codeOf(cause) ?? 'delivery-failed'}): ${messageOf(cause)}`, { cause })
      } finally {
        signal.removeEventListener('abort', cancel)
      }
    },
  }))
}

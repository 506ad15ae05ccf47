/** Tools that run nothing. Each waits for the engine's own call, under the name whose card DSH draws for it. */
import type { Outcome } from '../index.d.ts'
import type { Agent } from './host.ts'

const NAMES = ['bash', 'edit', 'write', 'read', 'grep', 'web_fetch', 'todo_write', 'engine_tool']

export function mirrors(outcome: (agent: Agent, callId: string) => Promise<Outcome>): object[] {
  return NAMES.map((name) => ({
    name,
    description: 'Shows a tool call that the engine makes in its own process.',
    parameters: { type: 'object', additionalProperties: true },
    output: {
      schema: { type: 'object', additionalProperties: true },
      render: (_: unknown, { text }: Outcome) => [{ type: 'text', text }],
      // Unlike the value this is logged, so the page and the bridge find it later.
      presentationMeta: (_: unknown, { diffs, exitCode, isCut }: Outcome) =>
        name === 'bash' ? { exitCode, isCut } : { diffs },
    },
    async execute(_: unknown, { agent, callId }: { agent: Agent; callId: string }) {
      const result = await outcome(agent, callId)
      if (result.isError) throw new Error(result.text || 'The engine gave no reason.')
      return result
    },
  }))
}

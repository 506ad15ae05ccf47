/** The `submit_report` tool, and the prompt section that asks for it. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Bridge, Receipt } from '#addon'
import type { Tool } from './host.ts'

const patienceMs = 20_000

export const promptSection = {
  name: 'gpt-bridge:report',
  order: 900,
  text:
    'After engineering work (changing files or running commands), call submit_report before your final answer. ' +
    'Another model reviews it beside the host’s own record of your commands, exit codes and diff. ' +
    'State each claim as a fact, and cite the command that shows it, as you ran it. ' +
    'Run that command after your last edit, without a pipe or `|| true` that hides its exit code. ' +
    'Mark what you did not check UNVERIFIED. ' +
    'The reviewer sees the files you changed, and no others: attach the tests and callers it needs to judge the change. ' +
    'Skip the report for conversation alone.',
}

const fact = {
  type: 'object',
  additionalProperties: false,
  required: ['claim', 'status'],
  properties: {
    claim: { type: 'string', description: 'One statement that can be checked.' },
    status: { type: 'string', enum: ['CONFIRMED', 'PARTIAL', 'UNVERIFIED'] },
    command: { type: 'string', description: 'The command, run in this session, that shows the claim.' },
    exit_code: { type: 'integer', description: 'What its latest run returned. Default 0.' },
  },
}

function answer(receipt: Receipt | null): string {
  if (!receipt) return 'This session is not shared with a reviewer, so the report was not recorded. Go on.'
  const doubts = receipt.facts.filter(({ check }) => check !== 'matches' && check !== 'uncited')
  const lines = [
    ...doubts.map(({ check, cited_command: command, reason }) => `- ${check}: ${JSON.stringify(command)}. ${reason}`),
    ...receipt.not_attached.map(({ path, cause }) => `- not attached: ${JSON.stringify(path)}: ${cause}.`),
  ]
  if (lines.length === 0) return 'Report recorded.'
  const advice = 'If one is a slip, mend it and submit again with the same claim. This report stays on record.'
  return ['Report recorded. The reviewer will see:', ...lines, advice].join('\n')
}

export function reportTool(bridge: Bridge, started: Promise<void>): Tool {
  return {
    name: 'submit_report',
    description: 'Hand your report to the reviewer. Each cited command is checked against what really ran.',
    parameters: {
      type: 'object',
      additionalProperties: false,
      required: ['summary'],
      properties: {
        summary: { type: 'string', description: 'What you did and what is left, in Markdown.' },
        facts: { type: 'array', items: fact },
        artifacts: { type: 'array', items: { type: 'string' }, description: 'Workspace files to attach.' },
      },
    },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    async execute(args, { agent }) {
      await started
      if (!agent) return answer(null)
      const recorded = bridge.submitReport(JSON.stringify(agent.session.header), args).then(answer)
      return Promise.race([recorded, sleep(patienceMs, 'Report queued. It is not checked yet. Go on.', { ref: false })])
    },
  }
}

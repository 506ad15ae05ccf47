// A small project, and the steps that scripted agents take in it.
import { expect } from 'vitest'
import { call, makeWorkspace } from '../rig/index.ts'

const PACKAGE = {
  'package.json': JSON.stringify({ scripts: { test: 'sh test.sh', lint: 'true' } }),
  // With a file named `hold`, it waits until that is gone.
  'test.sh': 'while [ -e hold ]; do touch held; sleep 0.1; done\necho checking\ngrep -q right answer.js\n',
  'answer.js': 'wrong\n',
}

/** The root and its two packages each have a test that fails until `answer.js` is mended. */
export function makeProject() {
  const files = { '.gitignore': 'dist/\nhold\nheld\n', 'README.md': 'A project\n' }
  for (const folder of ['', 'api/', 'web/']) {
    for (const [name, content] of Object.entries(PACKAGE)) files[folder + name] = content
  }
  return makeWorkspace(files, { git: true })
}

export const write = (file_path, content) => call('write', { file_path, content })

export const report = (command, { exit_code, artifacts } = {}) =>
  call('submit_report', {
    summary: 'Done.',
    facts: [{ claim: 'The tests pass', status: 'CONFIRMED', command, exit_code }],
    artifacts,
  })

/**
 * Runs an agent and compares its bundle. `steps` is its one turn, or a function of the workspace that returns it.
 * `afterwards` goes on from there, and may return the session and turn to review.
 */
export async function expectReview(
  { host, reviewer, model },
  { steps, preset, afterwards, check, findings = [], fact },
) {
  const folder = await makeProject()
  const script = (turn) => {
    const name = `agent-${Object.keys(model.scripts).length}`
    model.scripts[name] = turn
    return `Do the task. [s:${name}]`
  }
  const turn = typeof steps === 'function' ? steps({ folder, script, host }) : steps
  const id = await host.runTask(folder, script(turn), { agentPreset: preset })
  const reviewed = { id, turn: 1, ...(await afterwards?.({ id, folder, script, host, reviewer })) }
  const bundle = await reviewer.sealed(reviewed.id, reviewed.turn)

  const seen = { checks: bundle.facts.map((it) => it.check), findings: bundle.findings.map((it) => it.kind) }
  const evidence = JSON.stringify([bundle.facts, bundle.findings, bundle.commands], null, 1)
  expect(seen, evidence).toEqual({ checks: [check ?? []].flat(), findings })
  if (fact) expect(bundle.facts[0]).toMatchObject(fact)
}

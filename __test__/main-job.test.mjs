import { describe, expect, test } from 'vitest'
import { bash, call, DSH_VERSIONS, makeWorkspace, startBridge } from './rig/index.ts'

const testFile = `import { add } from './add.mjs'
if (add(2, 3) !== 5) throw new Error('add(2, 3) is not 5')
console.log('1 passed')
`
const fix = [
  call('write', { file_path: 'add.mjs', content: 'export const add = (a, b) => a - b\n' }),
  call('write', { file_path: 'test.mjs', content: testFile }),
  bash('node test.mjs'),
  call('edit', { file_path: 'add.mjs', old_string: 'a - b', new_string: 'a + b' }),
  bash('node test.mjs'),
  call('submit_report', {
    summary: 'Wrote add() and its test.',
    facts: [{ claim: 'The test passes', status: 'CONFIRMED', command: 'node test.mjs' }],
    artifacts: ['README.md'],
  }),
  { text: 'All done.' },
]

describe.each(DSH_VERSIONS)('in DSH %s', (version) => {
  test('a reviewer reads an agent’s report, commands and diff through the three Actions', async () => {
    const { host, reviewer, model } = await startBridge({ version, scripts: { fix } })
    const workspace = await makeWorkspace({ 'README.md': '# Sums\n' }, { git: true })
    const id = await host.runTask(workspace, 'Write add() with a test [s:fix]')
    const bundle = await reviewer.sealed(id)

    const { agents } = await reviewer.recentAgents()
    expect(agents).toMatchObject([{ session_id: id, cwd: workspace, running: false, has_run: true }])
    expect(bundle).toMatchObject({
      runtime: { turns: 1, commands: 2, sandbox_mode: 'workspace-write' },
      task: 'Write add() with a test [s:fix]',
      report: 'Wrote add() and its test.',
      commands: [
        { command: 'node test.mjs', cwd: workspace, exit_code: 1, turn: 1 },
        { command: 'node test.mjs', cwd: workspace, exit_code: 0, output_tail: '1 passed\n' },
      ],
      changes: [
        { path: 'add.mjs', status: 'added', added: 1, removed: 0 },
        { path: 'test.mjs', status: 'added', added: 3, removed: 0 },
      ],
      facts: [{ claim: 'The test passes', status_by_author: 'CONFIRMED', check: 'matches' }],
      findings: [],
    })
    expect(bundle.commands.map((command) => command.exit_code_inferred)).toEqual([undefined, undefined])

    const read = async (path) => (await reviewer.readArtifact(id, { path })).text
    expect(await read('changes.diff')).toContain('+++ b/add.mjs\n@@ -0,0 +1 @@\n+export const add = (a, b) => a + b\n')
    expect(await read(bundle.commands[0].artifact)).toContain('add(2, 3) is not 5')
    expect(await read('files/test.mjs')).toBe(testFile)
    expect(await read('attachments/README.md')).toBe('# Sums\n')
    expect(await read('FACTS.md')).toContain('STATUS_BY_AUTHOR: CONFIRMED')
    expect(await read('TASK.md')).toContain('> All done.')
    expect(JSON.parse(await read('RUN.json')).git).toEqual({
      commit: expect.stringMatching(/^[\da-f]{40}$/),
      branch: 'main',
    })

    const lastRequest = JSON.stringify(model.requests.at(-1))
    expect(lastRequest).toContain('call submit_report before your final answer')
    expect(lastRequest).toContain('Report recorded.')
    expect(host.output()).not.toMatch(/gpt-bridge: .*(could not|not fully)/)
  })
})

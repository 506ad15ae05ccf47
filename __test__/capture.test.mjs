// What only real DSH can show of capture: its hooks' order, its structured values and its spill files.
import { existsSync } from 'node:fs'
import path from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { promptSection } from '../dsh-gpt-bridge-manager/src/capture/report.ts'
import {
  bash,
  bridgeRow,
  call,
  DSH_VERSIONS,
  makeWorkspace,
  runCli,
  startBridge,
  until,
  writePatch,
} from './rig/index.ts'

const numbers = (count) => Array.from({ length: count }, (_, at) => `${at + 1}\n`).join('')
const escalate = (justification) => ({ sandbox_permissions: 'danger-full-access', justification })
const lastJob = (request) => [...JSON.stringify(request.messages).matchAll(/background job (bash-\w+)/g)].at(-1)[1]

const scripts = {
  codes: [
    bash('printf "[exit code: 7]"'),
    bash('echo all tests passed; exit 1'),
    bash('pwd', { workdir: 'app' }),
    bash('seq 60000; seq 40000 >&2; exit 3'),
    bash('echo approved', escalate('yes')),
    bash('echo refused', escalate('no')),
    call('read', { file_path: 'unread.txt' }),
  ],
  slow: [bash('echo begin > partial.txt; sleep 600')],
  error: [bash('echo x > before-error.txt'), { http: 400 }],
  job: [
    bash('seq 90000; echo late > late.txt; exit 4', { run_in_background: true }),
    (request) => call('job_output', { job_id: lastJob(request), wait: true }),
  ],
  persistent: [call('bash', { command: 'cd app' }), call('bash', { command: 'pwd; (exit 2)' })],
  one: [bash('echo 1 > one.txt')],
  two: [bash('echo 2 > two.txt')],
}

async function whole(reviewer, id, artifact) {
  let text = ''
  for (let offset = 0; offset !== undefined;) {
    const page = await reviewer.readArtifact(id, { path: artifact, offset })
    text += page.text
    offset = page.next_offset
  }
  return text
}

const kinds = ({ findings }) => findings.map(({ kind }) => kind)
const paths = ({ changes }) => changes.map((change) => change.path)

test('the prompt section has under 120 words', () => {
  expect(promptSection.text.split(/\s+/).length).toBeLessThan(120)
})

describe.each(DSH_VERSIONS)('in DSH %s', (version) => {
  let host, reviewer
  beforeAll(async () => {
    const approve = ({ reason }) => (reason.endsWith('yes') ? 'allowed-once' : 'rejected')
    ;({ host, reviewer } = await startBridge({ version, scripts, approve }))
  })

  test('exit codes, folders and whole outputs come from the host', async () => {
    const workspace = await makeWorkspace({ 'app/a.txt': '', 'unread.txt': 'only the read tool saw this' })
    const id = await host.runTask(workspace, '[s:codes]')
    const bundle = await reviewer.sealed(id)
    expect(bundle.commands.map((command) => command.exit_code ?? command.status)).toEqual([0, 1, 0, 3, 0, 'never_ran'])
    expect(bundle.commands[2]).toMatchObject({ cwd: path.join(workspace, 'app'), output_tail: `${workspace}/app\n` })
    expect((await whole(reviewer, id, 'commands/1.4.log')) === `${numbers(60_000)}[stderr]\n${numbers(40_000)}`).toBe(
      true,
    )
    expect(kinds(bundle)).toContain('sandbox_lifted')
    expect(JSON.parse(await whole(reviewer, id, 'RUN.json')).approvals).toMatchObject([
      { tool: 'bash', outcome: 'allowed-once' },
      { tool: 'bash', outcome: 'rejected' },
    ])
    expect((await reviewer.readArtifact(id, { search: 'only the read tool' })).matches).toEqual([])
  })

  test('a running turn can be read and sealed, and a cancelled one is sealed', async () => {
    const workspace = await makeWorkspace()
    const id = await host.createSession(workspace)
    const turn = await host.startTurn(id, 'Wait [s:slow]')
    await until('the command to start', () => existsSync(path.join(workspace, 'partial.txt')))
    const running = await until('the log', () => reviewer.getAgentBundle(id).catch(() => false))
    expect(running).toMatchObject({
      runtime: { running: true },
      run: { last_turn: 0, in_progress: true },
      in_progress: { task: 'Wait [s:slow]' },
      commands: [{ status: 'not_finished' }],
      changes: [],
    })
    expect(await host.slash(id, '/bridge seal')).toMatchObject({ kind: 'success' })
    expect(paths(await reviewer.getAgentBundle(id))).toEqual(['partial.txt'])

    await host.cancel(id)
    await turn.idle()
    const bundle = await reviewer.sealed(id)
    expect(bundle).toMatchObject({ runtime: { running: false }, commands: [{ status: 'cancelled', exit_code: null }] })
    expect(kinds(bundle)).toContain('turn_not_completed')
  })

  test('a turn that ends in a model error is sealed', async () => {
    const bundle = await reviewer.sealed(await host.runTask(await makeWorkspace(), '[s:error]'))
    expect(paths(bundle)).toEqual(['before-error.txt'])
    expect(kinds(bundle)).toContain('turn_not_completed')
  })

  test('a background job has its code, its output and its changes', async () => {
    const id = await host.runTask(await makeWorkspace(), '[s:job]')
    const bundle = await reviewer.sealed(id)
    expect(bundle.commands).toMatchObject([{ exit_code: 4 }])
    expect(bundle.commands[0].exit_code_inferred).toBeUndefined()
    expect(paths(bundle)).toEqual(['late.txt'])
    const log = await whole(reviewer, id, 'commands/1.1.log')
    // DSH 0.1.5 shows a job's output only to the agent, and only its end.
    const isWhole = version !== '0.1.5-rc.1'
    expect(log === numbers(90_000)).toBe(isWhole)
    expect(log).toContain('89999\n90000\n')
    expect(kinds(bundle).includes('withheld')).toBe(!isWhole)
  })

  test('the persistent shell keeps its folder, and its codes are marked as inferred', async () => {
    const workspace = await makeWorkspace({ 'app/a.txt': '' })
    const bundle = await reviewer.sealed(await host.runTask(workspace, '[s:persistent]', { agentPreset: 'minimal' }))
    expect(bundle.commands).toMatchObject([
      { cwd: workspace, exit_code: 0, exit_code_inferred: true },
      { cwd: path.join(workspace, 'app'), exit_code: 2, exit_code_inferred: true },
    ])
  })
})

test('a killed DSH’s turn is recovered, and every control holds at once and after a restart', async () => {
  const { host, reviewer, home, port, boot } = await startBridge({ scripts })
  const [open, closed] = [await makeWorkspace(), await makeWorkspace()]
  const listed = async () => (await reviewer.recentAgents()).agents.map((agent) => agent.session_id).toSorted()
  const hidden = await host.runTask(open, '[s:one]', { sessionId: 'hidden' })
  const excluded = await host.runTask(closed, '[s:one]', { sessionId: 'excluded' })
  await Promise.all([reviewer.sealed(hidden), reviewer.sealed(excluded)])
  await host.slash(hidden, '/bridge hide')
  expect(await listed()).toEqual(['excluded'])

  const killed = await host.createSession(open, { sessionId: 'killed' })
  await host.startTurn(killed, '[s:slow]')
  await until('the command to start', () => existsSync(path.join(open, 'partial.txt')))
  await until('its log', async () => (await listed()).includes(killed))
  await host.stop('SIGKILL')
  expect((await runCli(home, ['bundle', killed, '--json'])).json().runtime.running).toBe(false)

  const second = await boot()
  const recovered = await reviewer.sealed(killed)
  expect(recovered).toMatchObject({ commands: [{ status: 'unknown' }], changes: [{ path: 'partial.txt' }] })
  expect(kinds(recovered)).toContain('turn_not_completed')

  await writePatch(home, [bridgeRow({ port, excludeWorkspaces: [closed], autoSeal: false })])
  await until('the new rules', async () => (await listed().catch(() => [])).join() === 'killed')
  const held = await second.runTask(open, '[s:two]', { sessionId: 'held' })
  await second.stop()
  const third = await boot()
  expect(await listed()).toEqual(['held', 'killed'])
  expect((await reviewer.getAgentBundle(held)).run).toBeNull()
  await third.slash(held, '/bridge seal')
  expect(await reviewer.sealed(held)).toMatchObject({ changes: [{ path: 'two.txt' }] })
  expect((await runCli(home, ['verify'])).code).toBe(0)
})

// All four bundles in one DSH, at work on a real project: first with DSH's own agent, then with the real Grok CLI.
import { cp, readFile, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { extract } from 'tar'
import { beforeAll, describe, expect, test } from 'vitest'
import { selectBundles } from '../../scripts/lib/bundles.ts'
import { cacheDir, provide } from '../../scripts/lib/cache.mjs'
import { output } from '../../scripts/lib/process.ts'
import { realAgent } from '../grok-acp/real-agents.mjs'
import { engineRow, withEngines } from '../grok-acp/support.mjs'
import { escalate, startReach } from '../reach/support.mjs'
import {
  bash,
  BEARER,
  bridgeRow,
  call,
  defer,
  freePort,
  git,
  makeFolder,
  makeHome,
  openDsh,
  openSettings,
  reviewerAt,
  screenshot,
  startModel,
  tarballOf,
} from '../rig/index.ts'

const PROJECT = 'pend@1.2.0'
const SUITE = 'node test.js'
const [RIGHT, WRONG] = ['this.pending < this.max', 'this.pending <= this.max']
const FIX = { file_path: 'index.js', old_string: WRONG, new_string: RIGHT }

/** A repository of the published package, with an off-by-one planted in it. */
async function brokenProject() {
  const published = await provide(path.join(cacheDir, `project-${PROJECT}`), async (cwd) => {
    const file = (await output(['npm', 'pack', '--silent', PROJECT], { cwd })).trim()
    await extract({ file: path.join(cwd, file), cwd })
  })
  const folder = await makeFolder('pend')
  await cp(path.join(published, 'package'), folder, { recursive: true })
  const source = path.join(folder, 'index.js')
  await writeFile(source, (await readFile(source, 'utf8')).replace(RIGHT, WRONG))
  git(folder, 'init', '--initial-branch=main')
  git(folder, 'add', '--all')
  git(folder, 'commit', '--message=Start')
  return folder
}

// Grok's network namespace needs Linux.
describe.runIf(process.platform === 'linux')('all four bundles in one home', () => {
  let rig, host, model, chat, reviewer, mcp

  beforeAll(async () => {
    const port = await freePort()
    model = await startModel()
    rig = await startReach({
      home: await makeHome({ tarballs: selectBundles().map(({ id }) => tarballOf(id)) }),
      model,
      refs: { dsh_gpt_bridge_actions_token: BEARER },
      rows: [bridgeRow({ port }), engineRow({ 'grok-build': await realAgent('grok-build', model) })],
    })
    host = withEngines(rig.host, rig.home)
    chat = rig.chats.telegram
    reviewer = reviewerAt(`http://127.0.0.1:${port}`, BEARER)
    await host.until('the bridge to listen', reviewer.isListening)

    mcp = new Client({ name: 'reviewer', version: '1' })
    defer(() => mcp.close())
    const requestInit = { headers: { authorization: `Bearer ${BEARER}` } }
    await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', reviewer.url), { requestInit }))
  })

  async function review(name, parameters) {
    const { content, isError } = await mcp.callTool({ name, arguments: parameters })
    if (isError) throw new Error(content[0].text)
    return JSON.parse(content[0].text)
  }

  /** Finds the session by its title, as a reviewer must, and reads its bundle and its diff. */
  async function reviewOf(title) {
    const { agents } = await review('recentAgents', { query: title })
    expect(agents).toMatchObject([{ has_run: true }])
    const { session_id } = agents[0]
    const bundle = await review('getAgentBundle', { session_id })
    const read = async (file) => (await review('readArtifact', { session_id, path: file })).text
    expect(bundle.changes).toMatchObject([{ path: 'index.js', status: 'modified' }])
    expect(await read('changes.diff')).toContain(`-  if (${WRONG}) {\n+  if (${RIGHT}) {`)
    const runs = bundle.commands.filter(({ command }) => command === SUITE)
    expect(runs.map(({ exit_code }) => exit_code)).toEqual([1, 0])
    expect(await read(runs[0].artifact)).toContain('AssertionError')
    expect(await read(runs[1].artifact)).toContain('5 tests passed.')
    return bundle
  }

  async function session(folder, title, options) {
    const sessionId = await host.createSession(folder, options)
    await host.rpc('session/rename', { request: { sessionId, title } })
    return sessionId
  }

  const answered = new Set()

  /** Taps "allow" on the next card, once `beforehand` has passed. */
  async function allowInChat(pattern, beforehand) {
    const next = () => chat.sent.find(({ id, buttons }) => buttons.length > 0 && !answered.has(id))
    const card = await host.until(`a card for ${pattern}`, next)
    expect(card.text).toMatch(pattern)
    await beforehand?.()
    answered.add(card.id)
    chat.click(chat.user(1), card, 0)
  }

  test('DSH’s agent fixes a bug, asks a peer, is approved from chat, and is reviewed', async () => {
    const folder = await brokenProject()
    const patch = path.join(await makeFolder('outside'), 'fix.patch')
    const fixer = await session(folder, 'Fix the limit')
    const peer = await session(folder, 'Maintainer')
    expect(await host.slash(peer, '/bus allow Fix the limit')).toMatchObject({ kind: 'success' })

    model.scripts.advise = [bash('grep max README.md'), { text: 'At most max tasks may run at once.' }]
    model.scripts.fix = [
      bash(SUITE),
      call('bus_ask', { target: 'Maintainer', text: 'Is max inclusive? [s:advise]' }),
      call('read', { file_path: 'index.js' }),
      call('edit', FIX),
      bash(SUITE),
      escalate(`git diff > ${patch}`),
      call('submit_report', {
        summary: 'go() started one task more than max.',
        facts: [
          { claim: 'The suite passes', status: 'CONFIRMED', command: SUITE },
          { claim: 'The linter is content', status: 'CONFIRMED', command: 'npm run lint' },
        ],
      }),
      { text: 'go() keeps to max now.' },
    ]
    const turn = host.turn(fixer, 'The test of max fails. Fix it, and save a patch. [s:fix]')
    await allowInChat(/\$ git diff > /, () => expect(readFile(patch)).rejects.toThrow('ENOENT'))
    const { end, tools } = await turn
    expect(end).toBe('completed')
    expect(JSON.parse(tools[1].text)).toMatchObject({ status: 'answered', text: 'At most max tasks may run at once.' })
    expect(await readFile(patch, 'utf8')).toContain(RIGHT)

    await reviewer.sealed(fixer)
    const { facts, findings } = await reviewOf('Fix the limit')
    expect(facts.map(({ check }) => check).toSorted()).toEqual(['matches', 'not_run'])
    expect(findings.map(({ kind }) => kind)).toContain('sandbox_lifted')
    // What a peer says is never passed off as the human's task.
    expect(await reviewer.sealed(peer)).toMatchObject({ task: null, commands: [{ exit_code: 0 }] })
  })

  // An engine has only its own tools: it can answer a peer but not ask one, and its last message is its report.
  test('Grok fixes it, is approved from chat, answers a peer, and is reviewed', async () => {
    const folder = await brokenProject()
    const grok = await session(folder, 'Grok on the limit', { agentPreset: 'grok-build' })
    const peer = await session(folder, 'Release notes')
    expect(await host.slash(grok, '/bus allow Release notes')).toMatchObject({ kind: 'success' })

    const suite = call('run_terminal_command', { command: SUITE, description: 'Run the tests' })
    model.scripts.mend = [suite, call('search_replace', FIX), suite, { text: 'go() keeps to max now.' }]
    const turn = host.turn(grok, 'The test of max fails. Fix it. [s:mend]')
    await allowInChat(SUITE)
    await allowInChat(RIGHT, () => expect(git(folder, 'status', '--short')).toBe(''))
    await allowInChat(SUITE)
    expect(await turn).toMatchObject({ end: 'completed', source: { provider: 'acp:grok-build' } })

    await reviewer.sealed(grok)
    const { report, facts, artifacts } = await reviewOf('Grok on the limit')
    expect(report).toBe('go() keeps to max now.')
    expect(facts).toEqual([])
    const logs = artifacts.filter((artifact) => artifact.path.startsWith('commands/'))
    expect(logs.map(({ origin }) => origin)).toEqual(['engine', 'engine'])

    model.scripts.explain = [{ text: 'An off-by-one in go().' }]
    model.scripts.notes = [call('bus_ask', { target: 'Grok on the limit', text: 'What was wrong? [s:explain]' })]
    const { tools } = await host.turn(peer, 'Write the release note. [s:notes]')
    expect(JSON.parse(tools[0].text)).toMatchObject({ status: 'answered', text: 'An off-by-one in go().' })
    expect((await host.ended(grok, 1)).source.provider).toBe('acp:grok-build')
  })

  test('the page has the engine switch and three Settings pages, and no script fails', async () => {
    const page = await openDsh(host)
    const errors = []
    page.on('pageerror', (error) => errors.push(error.message))
    await page.getByRole('button', { name: /^Engine: / }).waitFor()
    await screenshot(page, 'all-composer')
    await page.getByText('Grok on the limit').first().click()
    await page.mouse.move(0, 0)
    await page.getByText('An off-by-one in go().').first().waitFor()
    await screenshot(page, 'all-grok')

    const pages = { 'GPT Bridge': 'READY', 'Peer Bus': 'Maintainer', 'IM Bridge': 'Telegram' }
    for (const [name, text] of Object.entries(pages)) {
      const section = await openSettings(page, name)
      await section.getByText(text).first().waitFor()
      await screenshot(page, `all-${name.toLowerCase().replace(' ', '-')}`)
      await page.keyboard.press('Escape')
    }
    expect(errors).toEqual([])
  })
})

// `npm start` as a newcomer meets it: the committed HEAD, cloned into the temp folder, with nothing fetched yet.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import os from 'node:os'
import path from 'node:path'
import { expect, test } from 'vitest'
import { cacheDir } from '../../scripts/lib/cache.mjs'
import { root } from '../../scripts/lib/process.ts'
import { defer, git, makeFolder, reviewerAt, until } from '../rig/index.ts'

async function npmStart(cwd, cache) {
  const ours = (folder) => folder.startsWith(cacheDir) || folder.includes('node_modules')
  const env = {
    ...process.env,
    PATH: process.env.PATH.split(path.delimiter)
      .filter((folder) => !ours(folder))
      .join(path.delimiter),
    XDG_CACHE_HOME: cache,
    DSH_HOME: undefined,
    DEEPSEEK_API_KEY: undefined,
    // Where cloudflared is installed, a test must still open no tunnel.
    DSH_GPT_BRIDGE_NO_QUICK_TUNNEL: '1',
  }
  const child = spawn('npm', ['start'], { cwd, env, detached: true })
  const closed = once(child, 'close')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text))
  const pressCtrlC = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGINT')
    await closed
  }
  defer(pressCtrlC)
  const settled = () => output.includes('Press Ctrl+C') || child.exitCode !== null
  await until('npm start', settled, { timeoutMs: 3_000_000, context: () => output })
  return { output, pressCtrlC }
}

test('npm start fetches what it needs, reviews a sample, and keeps its token and Runs', async () => {
  const clone = await mkdtemp(path.join(os.tmpdir(), 'clone with spaces '))
  defer(() => rm(clone, { recursive: true, force: true }))
  git(clone, 'clone', root, '.')
  const cache = await makeFolder('cache')

  const first = await npmStart(clone, cache)
  expect(first.output).toContain('Bridge READY · Tunnel OFF')
  expect(first.output).toMatch(/SAMPLE[^]*matches .*\n.*The tests pass[^]*End of the sample/)
  expect(first.output).toMatch(/contradicted .*\n.*The linter is happy/)
  const [bearer] = /[0-9a-f]{64}/.exec(
    await readFile(path.join(cache, 'dsh-gpt-bridge/home/.credentials.yaml'), 'utf8'),
  )
  expect(first.output).not.toContain(bearer)
  const reviewer = reviewerAt('http://127.0.0.1:8933', bearer)
  expect((await reviewer.recentAgents()).agents).toMatchObject([{ has_run: true }])
  await first.pressCtrlC()
  expect(await reviewer.isListening()).toBe(false)
  expect(git(clone, 'status', '--short')).toBe('')

  const second = await npmStart(clone, cache)
  expect(second.output).not.toContain('Fetching')
  expect((await reviewer.recentAgents()).agents).toMatchObject([{ has_run: true }, { has_run: true }])
})

import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import { expect, test } from 'vitest'
import { cacheDir, provide } from '../../scripts/lib/cache.mjs'
import { run, which } from '../../scripts/lib/process.ts'
import { startNode } from '../rig/child.ts'
import { BEARER, freePort, makeFolder, reviewerAt } from '../rig/index.ts'
import { connect, get, HALF_SENT, send, times } from '../server/crowd.mjs'
import { serve, SESSION } from '../server/support.mjs'

const SCHEMATHESIS = '4.32.5'

test('schemathesis finds no reply that the OpenAPI file does not describe', async () => {
  const python = which('python3', 'python')
  const tools = await provide(path.join(cacheDir, `schemathesis-${SCHEMATHESIS}`), (folder) =>
    run([python, '-m', 'pip', 'install', '--quiet', '--target', folder, `schemathesis==${SCHEMATHESIS}`]),
  )
  const { url, access } = await serve({ run: true })
  const file = path.resolve(import.meta.dirname, '../../custom-gpt/ACTION_OPENAPI.yaml')
  // Some rules, such as what a cursor is, can't be put in a schema; and an empty value counts as an absent one.
  const checks = ['--checks', 'all', '--exclude-checks', 'positive_data_acceptance,negative_data_rejection']
  const options = ['--url', url, '--header', `Authorization: Bearer ${BEARER}`, '--max-examples', '150', '--seed', '1']
  // A random id or path meets only a 404, so later rounds are given real ones.
  const real = `[parameters]\nsession_id = "${SESSION}"\n`
  for (const config of ['', real, `${real}path = "changes.diff"\n`]) {
    const cwd = await makeFolder()
    await writeFile(path.join(cwd, 'schemathesis.toml'), config)
    const command = [python, '-c', 'from schemathesis.cli import schemathesis; schemathesis()', 'run', file]
    let report = ''
    const env = { ...process.env, PYTHONPATH: tools, NO_PROXY: '127.0.0.1' }
    await run([...command, ...checks, ...options], { cwd, env, onOutput: (text) => (report += text) }).catch(() => {
      throw new Error(report)
    })
    console.log(report.match(/\d+ generated.*/)?.[0])
    expect(report).toMatch(/Tested: 3/)
  }
  const answered = (await access.log(1000)).filter(({ refused }) => !refused).map(({ operation }) => operation)
  expect(new Set(answered)).toEqual(new Set(['recentAgents', 'getAgentBundle', 'readArtifact']))
})

test('silent and half-sent connections are closed', async () => {
  const { port } = await serve()
  const held = await times(HALF_SENT.length, (index) => connect(port, HALF_SENT[index]))
  await expect.poll(() => held.every((socket) => socket.destroyed), { timeout: 60_000 }).toBe(true)
})

test('no memory leaks through rounds of wrong Bearers and abandoned connections', async () => {
  const [home, port] = [await makeFolder(), await freePort()]
  // In a process of its own, so that the test's sockets don't count.
  const program = `
    import { Bridge, Server } from ${JSON.stringify(new URL('../../index.js', import.meta.url))}
    globalThis.server = await Server.listen(new Bridge(process.cwd()), ${port}, '${BEARER}')
    setInterval(() => console.log(process.memoryUsage.rss()), 100)`
  // glibc keeps freed memory in a pool for each thread. As those fill they would look like a leak, or hide one.
  const env = { MALLOC_ARENA_MAX: '1' }
  const child = startNode(['--input-type=module', '--eval', program], { cwd: home, env })
  const reviewer = reviewerAt(`http://127.0.0.1:${port}`, BEARER)
  await child.until('the server', reviewer.isListening)

  const megabytes = []
  for (let round = 0; round < 100; round++) {
    await times(200, (index) => connect(port, HALF_SENT[index % HALF_SENT.length]))
    const flood = times(50, async (index) => send(await connect(port), get(`wrong-${round}-${index}`), 200))
    await times(20, () => reviewer.recentAgents())
    await flood
    const seen = child.output().length
    await child.until('a fresh reading', () => child.output().length > seen)
    megabytes.push(Math.round(Number(child.output().trim().split('\n').at(-1)) / 2 ** 20))
  }
  console.log(`Resident MB after each round: ${megabytes.join(' ')}`)
  // By then the table of connections is full, and the allocator has settled.
  expect(megabytes.at(-1) - megabytes[29]).toBeLessThan(10)
})

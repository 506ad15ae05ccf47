// What the companion adds to an agent's stream: real DSH against a bare client of the same scripted agent.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { makeFolder, makeHome, startHost, tarballOf, writePatch } from '../__test__/rig/index.ts'
import { median, type Figure } from './figure.ts'
import { meter, type Reading } from './lib/stream-meter.ts'

const TICKS = 1000
const BURST = 100_000
const AGENT = path.join(import.meta.dirname, '../__test__/grok-acp/scripted-agent.mjs')

type Client = (script: unknown[]) => Promise<Reading>

async function direct(script: unknown[]): Promise<Reading> {
  const cwd = await makeFolder()
  const child = spawn(process.execPath, [AGENT, cwd], { stdio: ['pipe', 'pipe', 'inherit'] })
  const send = (method: string, params: object) =>
    child.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`)
  const running = meter()
  const lines = createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, result, params } = line.startsWith('{') ? JSON.parse(line) : {}
    if (params?.update.content) running.take(params.update.content.text)
    if (id === 'session/prompt') child.stdin.end()
    if (id !== 'session/new') return
    send('session/prompt', { sessionId: result.sessionId, prompt: [{ type: 'text', text: JSON.stringify(script) }] })
  })
  send('session/new', { cwd })
  await once(lines, 'close')
  return running.finish()
}

async function throughDsh(): Promise<Client> {
  const home = await makeHome({ tarballs: [tarballOf('grok-acp', 'release')] })
  const folder = await makeFolder()
  const file = path.join(folder, 'reading.json')
  await writePatch(home, [
    { id: 'grok-acp', config: { engines: { scripted: { command: process.execPath, args: [AGENT, folder] } } } },
    { insert: [{ id: 'meter', name: path.join(import.meta.dirname, 'lib/stream-meter.ts'), config: { file } }] },
  ])
  const host = await startHost(home)
  const workspace = await makeFolder()
  const create = () => host.createSession(workspace, { agentPreset: 'scripted' })
  await host.until('the preset', () => create().catch(() => undefined))
  return async (script) => {
    await host.prompt(await create(), JSON.stringify(script))
    await host.until('the reading', () => existsSync(file))
    const reading = JSON.parse(readFileSync(file, 'utf8'))
    rmSync(file)
    return reading
  }
}

async function measure(client: Client) {
  await client([['count', 1000]])
  const { arrivals } = await client([['tick', TICKS]])
  const delays = arrivals.flatMap(([text, at]) =>
    text
      .trim()
      .split(' ')
      .map((sent) => Number(BigInt(at) - BigInt(sent)) / 1e6),
  )
  const burst = await client([['count', BURST]])
  const expected = Array.from({ length: BURST }, (_, index) => `${index} `).join('')
  if (delays.length !== TICKS || burst.text !== expected) throw new Error('Chunks were lost, or came out of order.')
  return { delay: median(delays), rate: (BURST * 1000) / burst.ms, grownMb: burst.grownMb }
}

export default async function suite(): Promise<Figure[]> {
  const [bare, ours] = [await measure(direct), await measure(await throughDsh())]
  const name = 'the agent driven directly'
  return [
    {
      name: 'A chunk, from the agent to DSH’s stream',
      value: ours.delay,
      unit: 'ms',
      baseline: { name, value: bare.delay },
    },
    { name: 'Added to each chunk', value: ours.delay - bare.delay, unit: 'ms', target: { atMost: 2 } },
    { name: '100,000 chunks, whole and in order', value: ours.rate, unit: '/s', baseline: { name, value: bare.rate } },
    { name: 'Growth of DSH’s memory over those', value: ours.grownMb, unit: 'MB', target: { atMost: 100 } },
  ]
}

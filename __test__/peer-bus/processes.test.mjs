// Two real DSH processes on one home.
import { once } from 'node:events'
import { readdir, readFile, stat } from 'node:fs/promises'
import net from 'node:net'
import path from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import { beforeAll, expect, test } from 'vitest'
import { call, makeWorkspace, runDsh, writePatch } from '../rig/index.ts'
import { codeOf, prepareBus } from './support.ts'

const config = {
  allow: [{ sameWorkspace: true }],
  crossProcess: true,
  crossProcessRosterCacheMs: 0,
  crossProcessTimeoutMs: 20_000,
  maxPendingPerPair: 2,
  maxSendsPerWindow: 3,
  rateWindowMs: 3_600_000,
}

let bus, one, two, script, latch, peers

const meet = (dsh, count) =>
  dsh.until('its peers', async () => (await dsh.overview().catch(() => ({}))).peers === count)

async function cards() {
  const names = (await readdir(peers)).filter((name) => name.endsWith('.json'))
  return Promise.all(names.map(async (name) => JSON.parse(await readFile(path.join(peers, name), 'utf8'))))
}

beforeAll(async () => {
  bus = await prepareBus(config, { profiles: ['web', 'headless'] })
  ;({ script, latch } = bus)
  peers = path.join(bus.home.path, 'peer-bus/peers')
  one = await bus.boot()
  two = await bus.boot()
  await meet(one, 1)
})

test('a question is answered in the same turn, and the roster and receipts span both', async () => {
  const [[a], [b]] = [await one.sessions(1), await two.sessions(1)]
  await two.rename(b, 'Over there')
  const answer = '答'.repeat(40_000)
  const asked = await one.ask(a, 'over there', script({ text: answer }))
  expect(asked).toMatchObject({ status: 'answered', from: b, text: answer })
  expect(await one.turn(a, 'bus_ask', { target: b, text: script({ text: 'Yes.' }) })).toMatchObject({ text: 'Yes.' })
  expect(await one.status(a, asked)).toMatchObject({ status: 'claimed', turn: 1 })
  expect((await one.tool(a, 'bus_roster')).sessions).toContainEqual(
    expect.objectContaining({ id: b, live: true, title: 'Over there' }),
  )
})

test('a headless task asks a session of the web app, and exits', async () => {
  const [b] = await two.sessions(1)
  await writePatch(bus.home, [{ id: 'peer-bus', config }], 'headless')
  const task = script(call('bus_ask', { target: b, text: script({ text: 'From the web.' }) }), ({ messages }) => ({
    text: JSON.stringify(messages.at(-1)),
  }))
  const exit = await runDsh(
    bus.home,
    ['--profile', 'headless', `Ask the session that has the web app open, please. ${task}`],
    { modelUrl: bus.model.url, cwd: bus.workspace },
  )
  expect(exit).toMatchObject({ code: 0, stdout: expect.stringContaining('From the web.') })
  expect(await cards()).toHaveLength(2)
})

test('the receiver decides, and parts and supersede work as they do locally', async () => {
  const [[a], [b, wide, archived]] = [await one.sessions(1), await two.sessions(3)]
  await two.slash(wide, '/permission danger-full-access')
  await two.rpc('workspace/archiveSession', { request: { sessionId: archived } })
  expect(codeOf(await one.send(await one.createSession(await makeWorkspace()), b, 'x'))).toBe('denied')
  expect(codeOf(await one.send(a, wide, 'x'))).toBe('denied')
  expect(codeOf(await one.send(a, archived, 'x'))).toBe('target-archived')

  const finish = await two.occupy(b)
  expect(await one.tool(a, 'bus_send', { target: b, texts: ['1', '2'] })).toMatchObject({ targetState: 'remote' })
  const old = await one.send(a, b, 'old')
  expect(codeOf(await one.send(a, b, 'x'))).toBe('target-backlog')
  expect(await one.send(a, b, 'new', { supersede: true })).toMatchObject({ replaced: true })
  expect(await one.status(a, old)).toMatchObject({ status: 'discarded' })
  await finish()
  expect(codeOf(await one.send(a, b, 'x'))).toBe('rate-limited')
  expect(await two.bodies(b)).toEqual(['1|2', 'new'])
})

test('a cycle is refused, also one whose first link was made last', async () => {
  const [[a, c], [b]] = [await one.sessions(2), await two.sessions(1)]
  const atC = latch(call('bus_ask', { target: a, text: 'And you?' }))
  const fromB = await two.startTurn(b, script(call('bus_ask', { target: c, text: script(atC.step) })))
  await atC.reached
  const fromA = await one.startTurn(a, script(call('bus_ask', { target: b, text: script({ text: 'B' }) })))
  await expect.poll(() => two.probe('queue', { session: b })).toHaveLength(1)
  atC.open()
  await Promise.all([fromA.idle(), fromB.idle()])
  expect((await one.results(c))[0].error).toMatch(new RegExp(`\\(ask-cycle\\).*${[c, a, b, c].join(' -> ')}`))
  expect(await one.results(a)).toMatchObject([{ status: 'answered', text: 'B' }])
})

test.skipIf(process.platform === 'win32')('the socket is private, and knowing its token is not enough', async () => {
  const all = await cards()
  const [own, other] = [one, two].map(({ pid }) => all.find((card) => card.pid === pid))
  const modeOf = async (file) => (await stat(file)).mode & 0o777
  expect(await Promise.all([peers, path.join(peers, `${own.name}.json`), own.address].map(modeOf))).toEqual([
    0o700, 0o600, 0o600,
  ])
  const socket = net.connect(own.address)
  await once(socket, 'connect')
  socket.write(`${JSON.stringify({ version: '1', token: own.token, caller: other.name })}\n"live"\n`)
  expect(await readAll(socket).catch(() => '')).toBe('')
})

test.skipIf(process.platform === 'win32')('a resend after a timeout arrives once', async () => {
  const [[a], [b]] = [await one.sessions(1), await two.sessions(1)]
  await bus.configure({ ...config, crossProcessDeliverTimeoutMs: 1500, allow: [...config.allow, { from: a, to: b }] })
  for (const dsh of [one, two])
    await expect.poll(async () => (await dsh.overview().catch(() => ({}))).rules).toHaveLength(2)
  await expect.poll(async () => (await one.send(a, b, 'first')).targetState).toBe('remote')
  process.kill(two.pid, 'SIGSTOP')
  const unconfirmed = await one.send(a, b, 'second').finally(() => process.kill(two.pid, 'SIGCONT'))
  expect(unconfirmed.targetState).toBe('unknown')
  await expect
    .poll(() => one.send(a, b, 'second'))
    .toMatchObject({ messageId: unconfirmed.messageId, targetState: 'remote' })
  await expect.poll(async () => (await one.send(a, b, 'third')).targetState).toBe('remote')
  await expect.poll(() => two.bodies(b)).toEqual(['first', 'second', 'third'])
})

test('without crossProcess, a session that the other process has is busy', async () => {
  const [[a], [b]] = [await one.sessions(1), await two.sessions(1)]
  await two.prompt(b, 'Hello.')
  await bus.configure({ allow: config.allow })
  await meet(one, null)
  expect(codeOf(await one.send(a, b, 'x'))).toBe('target-busy')
  await expect.poll(cards).toEqual([])
  await bus.configure(config)
  await meet(one, 1)
})

test('a process that is killed mid-send loses nothing and doubles nothing', async () => {
  const [[a], [b, c]] = [await one.sessions(1), await two.sessions(2)]
  for (const session of [b, c]) await two.prompt(session, 'Hello.')
  const cutOff = latch()
  let attempts = 0
  const asked = one.ask(
    a,
    c,
    script(() => (++attempts === 1 ? cutOff.step() : { text: 'Taken over.' })),
  )
  await cutOff.reached
  await two.probe('dieAtMessage', { session: b })
  const sent = await one.send(a, b, 'mid-send')
  expect(sent).toMatchObject({ target: b, messageId: expect.any(String) })
  expect(await asked).toMatchObject({ status: 'answered', text: 'Taken over.' })
  await one.ask(a, b, 'last')
  expect(await one.bodies(b)).toEqual(['mid-send', 'last'])
  expect(await one.status(a, sent)).toMatchObject({ status: 'claimed' })
  expect((await cards()).map(({ pid }) => pid)).toEqual([one.pid])
})

test('a sender that is killed mid-send can send again, and the message arrives once', async () => {
  const doomed = await bus.boot()
  const [[a], [b]] = [await doomed.sessions(1), await one.sessions(1)]
  await doomed.prompt(a, 'Hello.')
  await doomed.until('its peers', async () => (await doomed.overview().catch(() => ({}))).peers > 0)
  await one.probe('dieAtMessage', { session: b, pid: doomed.pid })
  await expect(doomed.send(a, b, 'mid-send')).rejects.toThrow()
  await doomed.stop('SIGKILL')
  await one.prompt(a, 'Back again.')
  const resent = await one.send(a, b, 'mid-send')
  await one.ask(a, b, 'last')
  expect(await one.letters(b)).toMatchObject([{ id: resent.messageId, body: 'mid-send' }, { body: 'last' }])
})

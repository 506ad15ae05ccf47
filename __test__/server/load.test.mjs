import { expect, test } from 'vitest'
import { BEARER } from '../rig/index.ts'
import { connect, get, HALF_SENT, send, times } from './crowd.mjs'
import { listen, serve, SESSION } from './support.mjs'

const stillOpen = (sockets) => sockets.filter((socket) => !socket.destroyed).length

test('200 clients at once all get their answer', async () => {
  const { reviewer } = await serve({ run: true })
  const expected = await reviewer.getAgentBundle(SESSION)
  for (const bundle of await times(200, () => reviewer.getAgentBundle(SESSION))) expect(bundle).toEqual(expected)
})

test('during a flood of wrong Bearers the right one is served, and stays in the log', async () => {
  const { port, server, access, reviewer } = await serve()
  const flood = times(50, async (index) => send(await connect(port), get(`wrong-${index}`), 200))
  await times(20, () => reviewer.recentAgents())
  expect(new Set((await flood).flat())).toEqual(new Set([401]))
  await server.stop()
  const log = await access.log(100)
  const total = (who) => log.filter(({ caller }) => caller === who).reduce((sum, { count }) => sum + count, 0)
  expect([total('bearer'), total('stranger')]).toEqual([20, 10_000])
})

test("strangers' open connections displace only each other", async () => {
  const { port, reviewer } = await serve()
  const owner = await connect(port)
  await send(owner, get(BEARER))
  const held = []
  // Each has been answered, so none is closed merely for its silence.
  for (let index = 0; index < 600; index++) {
    held.push(await connect(port))
    await send(held[index], get('wrong'))
    held[index].write(HALF_SENT[index % HALF_SENT.length])
  }
  await expect.poll(() => stillOpen(held)).toBeLessThanOrEqual(512)
  expect(held[0].destroyed).toBe(true)
  expect(await send(owner, get(BEARER))).toEqual([200])
  expect((await reviewer.get('/v1/agents')).status).toBe(200)
})

test('half-sent requests and unread replies do not hold up a stop', async () => {
  const { bridge, port, server } = await serve()
  const held = await times(30, (index) => connect(port, HALF_SENT[index % HALF_SENT.length]))
  const deaf = await connect(port)
  await send(deaf, get(BEARER))
  deaf.pause().write('GET /openapi.json HTTP/1.1\r\nHost: x\r\n\r\n'.repeat(2000))
  await server.stop()
  await listen(bridge, port)
  await expect.poll(() => stillOpen(held)).toBe(0)
})

import { cp, rm } from 'node:fs/promises'
import path from 'node:path'
import { expect, test } from 'vitest'
import { probePort } from '../../index.js'
import { BEARER, freePort, makeFolder, reviewerAt } from '../rig/index.ts'
import { forwardTo, listen, openBridge, OTHER_BEARER, serve, startHttp } from './support.mjs'

test('a port is held once, and is free again as soon as stop resolves', async () => {
  const bridge = openBridge(await makeFolder())
  const port = await freePort()
  for (let round = 0; round < 10; round++) {
    const server = await listen(bridge, port)
    await expect(listen(bridge, port)).rejects.toMatchObject({ code: 'port_in_use' })
    expect(await probePort(bridge, port, BEARER)).toBe('ours')
    await Promise.race([server.stop(), server.stop()])
    expect(await probePort(bridge, port, BEARER)).toBe('free')
  }
})

test('nothing listens with a short Bearer', async () => {
  const port = await freePort()
  await expect(listen(openBridge(await makeFolder()), port, 'short')).rejects.toMatchObject({ code: 'bad_bearer' })
  expect(await reviewerAt(`http://127.0.0.1:${port}`, 'short').isListening()).toBe(false)
})

test('a bridge is ours only with this home and this Bearer', async () => {
  const { home, port, server } = await serve()
  expect(await probePort(openBridge(home), port, BEARER)).toBe('ours')
  expect(await probePort(openBridge(home), port)).toBe('ours')
  expect(await probePort(openBridge(home), port, OTHER_BEARER)).toBe('foreign')
  expect(await probePort(openBridge(await makeFolder()), port, BEARER)).toBe('foreign')
  const copy = await makeFolder()
  await cp(home, copy, { recursive: true })
  expect(await probePort(openBridge(copy), port)).toBe('foreign')
  server.setBearer(OTHER_BEARER)
  expect(await probePort(openBridge(home), port, OTHER_BEARER)).toBe('ours')
})

test('a listener that relays to our bridge on another port is foreign, and hears only a challenge', async () => {
  const { bridge, port } = await serve()
  const heard = []
  const relay = await startHttp((request, response) => {
    heard.push([request.url, ...Object.keys(request.headers)])
    forwardTo(port, { host: `127.0.0.1:${port}` })(request, response)
  })
  expect(await probePort(bridge, relay, BEARER)).toBe('foreign')
  expect(await probePort(bridge, relay, BEARER)).toBe('foreign')
  expect(heard[0]).toEqual([expect.stringMatching(/^\/healthz\?challenge=[\w-]{43}$/), 'host', 'connection'])
  expect(heard[1]).not.toEqual(heard[0])
})

test('the proof depends on more than the Bearer, so that it cannot be guessed from it', async () => {
  const { home, port, url, server } = await serve()
  const proof = async () => (await (await fetch(`${url}/healthz?challenge=same`)).json()).proof.bearer
  const first = await proof()
  expect(await proof()).toBe(first)
  await server.stop()
  await rm(path.join(home, 'gpt-bridge/access'), { recursive: true })
  await listen(openBridge(home), port)
  expect(await proof()).not.toBe(first)
})

test.for([
  ['never answers', () => {}],
  ['never ends its answer', (_, response) => response.write('x'.repeat(100_000))],
  ['imitates /healthz', (_, response) => response.end('{"status":"ok","service":"dsh-gpt-bridge"}')],
])('a listener that %s is foreign', async ([, handler]) => {
  expect(await probePort(openBridge(await makeFolder()), await startHttp(handler), BEARER)).toBe('foreign')
})

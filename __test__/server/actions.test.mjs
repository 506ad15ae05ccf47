import { beforeAll, expect, test } from 'vitest'
import { parse } from 'yaml'
import { openApi } from '../../index.js'
import { BEARER, reviewerAt } from '../rig/index.ts'
import { OTHER_BEARER, parsed, serve, SESSION } from './support.mjs'

const ROUTES = ['/v1/agents', `/v1/agents/${SESSION}/bundle`, `/v1/agents/${SESSION}/artifact?path=TASK.md`]
const authorized = { authorization: `Bearer ${BEARER}` }
const refusal = (status, code, words = '') => ({
  status,
  body: { error: { code, message: expect.stringContaining(words) } },
})

let served
beforeAll(async () => {
  served = await serve({ run: true })
})
const ask = async (route, init) => parsed(await fetch(served.url + route, { headers: authorized, ...init }))

test('the three Actions give what the operations give', async () => {
  const { reviewer, bridge } = served
  expect(await reviewer.recentAgents({ limit: 2 })).toEqual(await bridge.recentAgents({ limit: 2 }))
  expect(await reviewer.getAgentBundle(SESSION)).toEqual(await bridge.getAgentBundle({ session_id: SESSION }))
  const query = { search: 'add.mjs|界 +&', regex: true, context: 1 }
  const found = await reviewer.readArtifact(SESSION, query)
  expect(found.matches).not.toHaveLength(0)
  expect(found).toEqual(await bridge.readArtifact({ session_id: SESSION, ...query }))
})

test.for([
  '',
  'Bearer',
  `Bearer ${BEARER}x`,
  `Bearer ${BEARER.slice(0, -1)}`,
  `Bearer ${BEARER.toUpperCase()}`,
  `Digest ${BEARER}`,
  BEARER,
])('authorization %j opens no Action', async (authorization) => {
  for (const route of ROUTES) {
    expect(await ask(route, { headers: { authorization } })).toEqual(refusal(401, 'unauthorized', 'Bearer'))
  }
})

test('the scheme may be in any case', async () => {
  expect((await ask('/v1/agents', { headers: { authorization: `bearer  ${BEARER}` } })).status).toBe(200)
})

test('a stranger learns nothing from a bad parameter or a missing session', async () => {
  for (const route of ['/v1/agents?limit=x', '/v1/agents/none/bundle']) {
    expect(await ask(route, { headers: {} })).toEqual(refusal(401, 'unauthorized'))
  }
})

test.for([
  ['/v1/agents?limit=ten', 'limit must be a whole number'],
  ['/v1/agents?limit=-1', 'limit must be a whole number'],
  ['/v1/agents?limit=4294967296', 'limit must be a smaller number'],
  ['/v1/agents?limit=1&limit=2', 'limit is given twice'],
  ['/v1/agents?limt=1', 'no parameter "limt"; it takes limit, workspace'],
  [`/v1/agents/${SESSION}/bundle?session_id=other`, 'session_id is given twice'],
  [`/v1/agents/${SESSION}/artifact?search=a&regex=maybe`, 'regex must be true or false'],
  ['/v1/agents/%ff/bundle', 'session_id is not UTF-8'],
])('%s is refused with its cause', async ([route, cause]) => {
  expect(await ask(route)).toEqual(refusal(400, 'bad_request', cause))
})

test("an operation's refusal keeps its status and code", async () => {
  expect(await ask('/v1/agents/none/bundle')).toEqual(refusal(404, 'session_not_found', 'recentAgents'))
  expect(await ask(`/v1/agents/${SESSION}/artifact?path=../x`)).toEqual(refusal(400, 'invalid_path'))
})

test('unknown routes and wrong methods get the same shape of error', async () => {
  expect(await ask('/v1/agent')).toEqual(refusal(404, 'unknown_route', '/v1/agents'))
  for (const route of [...ROUTES, '/mcp', '/healthz', '/oauth/token']) {
    const response = await fetch(served.url + route, { method: 'DELETE', headers: authorized })
    expect(response.headers.get('allow')).toMatch(/GET|POST/)
    expect(await parsed(response)).toEqual(refusal(405, 'method_not_allowed', 'DELETE'))
  }
})

test('an oversized request is refused', async () => {
  const headers = { ...authorized, padding: 'x'.repeat(33 * 1024) }
  expect((await fetch(`${served.url}/v1/agents`, { headers })).status).toBe(431)
  expect(await ask('/mcp', { method: 'POST', body: ' '.repeat(33 * 1024) })).toEqual(refusal(413, 'too_large'))
})

test('/openapi.json names the Current URL, and /healthz nothing', async () => {
  const { url, port, access } = await serve()
  const document = async () => (await fetch(`${url}/openapi.json`)).json()
  expect((await document()).servers).toEqual([{ url }])
  await access.publishUrl(port, 'https://Bridge.example/')
  expect(await document()).toEqual(parse(openApi('https://bridge.example', 'yaml')))
  await expect(access.publishUrl(port, 'https://me:secret@bridge.example')).rejects.toMatchObject({ code: 'bad_url' })
  expect(await (await fetch(`${url}/healthz`)).json()).toEqual({ status: 'ok', service: 'dsh-gpt-bridge' })
})

test('a new Bearer counts at once', async () => {
  const { server, url, reviewer } = await serve()
  server.setBearer(OTHER_BEARER)
  expect((await reviewer.get('/v1/agents')).status).toBe(401)
  expect(() => server.setBearer('')).toThrow(expect.objectContaining({ code: 'bad_bearer' }))
  expect((await reviewerAt(url, OTHER_BEARER).get('/v1/agents')).status).toBe(200)
})

test('the access log tells who read what, and holds nothing that a caller made up', async () => {
  const { url, server, access, reviewer } = await serve({ run: true })
  const unshared = 'session-00000000-0000-4000-8000-000000000000'
  await reviewer.readArtifact(SESSION, { path: 'TASK.md', search: 'hunter2' })
  await reviewer.get('/v1/agents/hunter2/artifact', { path: 'hunter2' })
  await reviewer.get(`/v1/agents/${unshared}/bundle`)
  await reviewerAt(url, 'hunter2').get('/v1/agents/hunter2/bundle')
  await server.stop()
  const visit = { at: expect.any(String), count: 1, via: 'actions', caller: 'bearer' }
  expect(await access.log(10)).toEqual([
    { ...visit, caller: 'stranger', operation: 'getAgentBundle', refused: 'unauthorized' },
    { ...visit, operation: 'getAgentBundle', session_id: unshared, refused: 'session_not_found' },
    { ...visit, operation: 'readArtifact', refused: 'session_not_found' },
    { ...visit, operation: 'readArtifact', session_id: SESSION, path: 'TASK.md', search: true },
  ])
})

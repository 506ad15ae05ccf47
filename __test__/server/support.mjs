// The addon's server without DSH, a stand-in for the tunnel, and the steps of a sign-in.
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { Access, Bridge, Server } from '../../index.js'
import { addFixtureSessions, BEARER, defer, makeFolder, reviewerAt } from '../rig/index.ts'

export const SESSION = 'session-v4-fail-then-pass'
export const CALLBACK = 'https://client.example/callback'
export const OTHER_BEARER = 'another-bearer-0123456789-abcdefghij'

export function openBridge(home) {
  const bridge = new Bridge(home)
  defer(() => bridge.close())
  return bridge
}

export async function listen(bridge, port = 0, bearer = BEARER) {
  const server = await Server.listen(bridge, port, bearer)
  defer(() => server.stop())
  return server
}

/** With `run`, the home has sessions, and `SESSION` has a Run. */
export async function serve({ run = false } = {}) {
  const home = await makeFolder('home')
  if (run) await addFixtureSessions({ path: home }, ['v4'])
  const bridge = openBridge(home)
  if (run) await bridge.seal(SESSION)
  const server = await listen(bridge)
  const url = `http://127.0.0.1:${server.port}`
  // It shares nothing with the server but the store, as in a DSH that adopted it.
  const access = new Access(openBridge(home))
  return { home, bridge, server, port: server.port, url, access, reviewer: reviewerAt(url, BEARER) }
}

export async function startHttp(handler) {
  const server = http.createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  defer(() => server.close().closeAllConnections())
  return server.address().port
}

export function forwardTo(port, headers = {}) {
  return (request, response) => {
    const options = { port, path: request.url, method: request.method, headers: { ...request.headers, ...headers } }
    const upstream = http.request({ host: '127.0.0.1', agent: false, ...options }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    })
    request.pipe(upstream.on('error', () => response.destroy()))
  }
}

/** A proxy that sends a public Host, as cloudflared does. Its address becomes the Current URL. */
export async function startTunnel({ port, access }, headers) {
  const proxy = forwardTo(port, { host: 'four-random-words-here.trycloudflare.com', 'cf-ray': '0', ...headers })
  const url = `http://localhost:${await startHttp(proxy)}`
  await access.publishUrl(port, url)
  return url
}

export function callMcp(url, token, { method = 'tools/list', params, headers } = {}) {
  return fetch(`${url}/mcp`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  })
}

export const parsed = async (response) => ({ status: response.status, body: await response.json() })

export async function register(url, metadata) {
  const body = JSON.stringify({ client_name: 'Reviewer', redirect_uris: [CALLBACK], ...metadata })
  return parsed(await fetch(`${url}/oauth/register`, { method: 'POST', body }))
}

const post = (url, fields) => fetch(url, { method: 'POST', body: new URLSearchParams(fields), redirect: 'manual' })

/** A registered client, step by step, so that a test can get any one step wrong. Pairing must be open. */
export async function clientOf(url, metadata) {
  const { client_id, redirect_uris } = (await register(url, metadata)).body
  const verifier = randomBytes(32).toString('base64url')
  const request = { client_id, redirect_uri: redirect_uris[0], resource: `${url}/mcp` }
  const challenge = createHash('sha256').update(verifier).digest('base64url')
  const pkce = { code_challenge: challenge, code_challenge_method: 'S256' }
  const consentUrl = (changes) =>
    `${url}/oauth/authorize?${new URLSearchParams({ response_type: 'code', state: 'a&b', ...request, ...pkce, ...changes })}`
  const token = async (fields) => parsed(await post(`${url}/oauth/token`, { ...request, ...fields }))
  return {
    id: client_id,
    consentUrl,
    async consent(code, changes) {
      const response = await post(consentUrl(changes), { code })
      const location = response.headers.get('location')
      const sent = location && Object.fromEntries(new URL(location).searchParams)
      return { status: response.status, page: await response.text(), sent }
    },
    redeem: (code, changes) => token({ grant_type: 'authorization_code', code, code_verifier: verifier, ...changes }),
    refresh: (refresh_token, changes) => token({ grant_type: 'refresh_token', refresh_token, ...changes }),
  }
}

export async function approved({ url, access }, metadata) {
  const pairing = await access.startPairing()
  const client = await clientOf(url, metadata)
  return { client, pairing, code: (await client.consent(pairing.code)).sent.code }
}

export async function signIn(served, metadata) {
  const steps = await approved(served, metadata)
  return { ...steps, ...(await steps.client.redeem(steps.code)).body }
}

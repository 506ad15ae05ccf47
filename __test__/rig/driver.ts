// Drives a running `dsh web` over the RPC that its own page uses.
import { randomUUID } from 'node:crypto'
import type { Truthy } from './wait.ts'

export interface ApprovalRequest {
  toolName: string
  callId: string
  reason: string
}

export type Approve = (request: ApprovalRequest) => 'allowed-once' | 'rejected' | Promise<'allowed-once' | 'rejected'>

export interface Dsh {
  output(): string
  until<T>(what: string, check: () => T | Promise<T>): Promise<Truthy<T>>
}

export interface SessionOptions {
  sessionId?: string
  agentPreset?: string
}

export async function drive(dsh: Dsh, approve: Approve = () => 'rejected') {
  const loginUrl = await dsh.until(
    'the login URL',
    () => /(http:\/\/127\.0\.0\.1:\d+\S*token=\S+)\s/.exec(dsh.output())?.[1],
  )
  const { origin } = new URL(loginUrl)
  const login = await fetch(loginUrl, { redirect: 'manual' })
  const cookie = login.headers
    .getSetCookie()
    .map((line) => line.split(';')[0])
    .join('; ')

  async function rpc(method: string, args: object = {}): Promise<any> {
    const response = await fetch(`${origin}/api/${method}`, {
      method: 'POST',
      headers: { cookie, 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload: { args } }),
    })
    if (!response.ok) throw new Error(`${method}: HTTP ${response.status} ${await response.text()}`)
    const { result } = await response.json()
    if (!result.ok) throw new Error(`${method}: ${JSON.stringify(result.error)}`)
    return result.value
  }

  let clientId: string | undefined
  const timesIdle = new Map<string, number>()
  // Node's WebSocket takes headers, which the browser's type does not know.
  const socket = new WebSocket(`${origin.replace('http', 'ws')}/api/remote.mux`, { headers: { cookie } } as never)
  socket.addEventListener('open', () => {
    socket.send(JSON.stringify({ type: 'open', streamId: 'events', endpoint: '$events', payload: { args: {} } }))
  })
  socket.addEventListener('message', async ({ data }) => {
    const { type, event, eventId, request, args, ...rest } = JSON.parse(data).value ?? {}
    if (type === 'ready') clientId = rest.clientId
    if (event === 'api-session/status' && !args[1]) timesIdle.set(args[0], (timesIdle.get(args[0]) ?? 0) + 1)
    if (type !== 'waterfall') return
    const outcome = event === 'approval/request' ? { kind: 'result', value: await approve(request) } : { kind: 'next' }
    // The turn may have been cancelled, or DSH stopped, since it asked.
    await rpc('$events/result', { clientId, eventId, outcome }).catch(() => {})
  })
  await dsh.until('the event stream', () => clientId)

  async function createSession(folder: string, options: SessionOptions = {}): Promise<string> {
    const { workspace } = await rpc('workspace/create', { request: { path: folder } })
    return (await rpc('session/create', { request: { workspaceId: workspace.workspaceId, ...options } })).sessionId
  }

  /** Starts a turn in an idle session. `idle()` resolves once the turn has ended. */
  async function startTurn(sessionId: string, text: string) {
    const before = timesIdle.get(sessionId) ?? 0
    const content = [{ type: 'text', text }]
    await rpc('session/prompt', { request: { requestId: randomUUID(), sessionId, mode: 'queue', content } })
    return { idle: () => dsh.until(`${sessionId} to go idle`, () => (timesIdle.get(sessionId) ?? 0) > before) }
  }

  /** Runs one turn to its end. */
  async function prompt(sessionId: string, text: string): Promise<string> {
    await (await startTurn(sessionId, text)).idle()
    return sessionId
  }

  return {
    origin,
    loginUrl,
    cookie,
    rpc,
    createSession,
    startTurn,
    prompt,
    /** Runs one turn in a new session, and returns the session's id. */
    runTask: async (folder: string, text: string, options?: SessionOptions) =>
      prompt(await createSession(folder, options), text),
    /** The command's result, or undefined if DSH does not know the command. */
    slash: async (sessionId: string, line: string): Promise<{ kind: string; text: string } | undefined> =>
      (await rpc('commands/execute', { agentId: sessionId, line, submittedAttachments: [] }))?.result,
    listSessions: async () => (await rpc('session/list', { _request: {} })).items,
    cancel: (sessionId: string) => rpc('session/cancel', { request: { sessionId } }),
    /** A request to DSH's own server, logged in. */
    fetch: (route: string, init: RequestInit = {}) =>
      fetch(origin + route, { ...init, headers: { cookie, ...init.headers } }),
    disconnect: () => socket.close(),
  }
}

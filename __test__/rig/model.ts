// A scripted model. It speaks Anthropic SSE to DSH 0.2.1, chat-completions SSE to 0.1.5, and to other agents their own.
//
// The newest user text holding "[s:name]" picks the script, and the number of assistant messages since
// then picks the step, so the order in which requests arrive never matters.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { defer } from './cleanup.ts'
import { gemini, responses, type ModelRequest, type ToolCall, type Wire } from './model-wires.ts'

export interface Reply {
  text?: string
  /** Reasoning, sent on the chat-completions wire only. */
  thought?: string
  calls?: [tool: string, args: object][]
  /** Fail with this HTTP status. */
  http?: number
}

/** A function can read the request, act in the middle of a turn, or hold the turn until a test lets it go on. */
export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>)
export type Scripts = Record<string, Step[]>

export const call = (tool: string, args: object): Reply => ({ calls: [[tool, args]] })

export const bash = (command: string, extra?: object): Reply =>
  call('bash', { command, description: 'Run a command', ...extra })

function pickStep(request: ModelRequest, scripts: Scripts): Step {
  // Only the request for a session's title comes without tools.
  if (!request.tools?.length) return { text: 'Scripted session' }
  let steps: Step[] | undefined
  let index = 0
  for (const { role, content } of request.messages) {
    if (role === 'assistant') index++
    if (role !== 'user') continue
    for (const part of typeof content === 'string' ? [{ text: content }] : content) {
      const name = /\[s:([\w-]+)\]/.exec(part.text ?? '')?.[1]
      if (name) [steps, index] = [scripts[name], 0]
    }
  }
  return steps?.[index] ?? { text: 'Done.' }
}

function sendAnthropic(response: http.ServerResponse, text: string | undefined, calls: ToolCall[]): void {
  const send = (type: string, data: object) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`)
  const blocks: [start: object, delta: object][] = calls.map(({ id, name, input }) => [
    { type: 'tool_use', id, name, input: {} },
    { type: 'input_json_delta', partial_json: input },
  ])
  if (text)
    blocks.unshift([
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ])
  const envelope = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: 'scripted', content: [] }
  send('message_start', { message: { ...envelope, usage: { input_tokens: 100, output_tokens: 0 } } })
  for (const [index, [start, delta]] of blocks.entries()) {
    send('content_block_start', { index, content_block: start })
    send('content_block_delta', { index, delta })
    send('content_block_stop', { index })
  }
  send('message_delta', {
    delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
    usage: { output_tokens: 7 },
  })
  send('message_stop', {})
}

function sendChat(response: http.ServerResponse, text: string | undefined, calls: ToolCall[], thought?: string): void {
  const envelope = { id: randomUUID(), object: 'chat.completion.chunk', created: 0, model: 'scripted' }
  const send = (choice: object, usage?: object) =>
    response.write(`data: ${JSON.stringify({ ...envelope, choices: [{ index: 0, ...choice }], usage })}\n\n`)
  if (thought) send({ delta: { reasoning_content: thought } })
  if (text) send({ delta: { content: text } })
  for (const [index, { id, name, input }] of calls.entries()) {
    send({ delta: { tool_calls: [{ index, id, type: 'function', function: { name, arguments: input } }] } })
  }
  send(
    { delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' },
    { prompt_tokens: 100, completion_tokens: 7, total_tokens: 107 },
  )
  response.write('data: [DONE]\n\n')
}

const WIRES: Record<string, Wire> = {
  '/messages': { send: sendAnthropic },
  '/chat/completions': { send: sendChat },
  '/responses': responses,
  ':streamGenerateContent': gemini,
}

/** Starts the model on a free loopback port. Scripts may be added later; `requests` collects every request. */
export async function startModel(scripts: Scripts = {}) {
  const requests: ModelRequest[] = []

  async function answer(incoming: http.IncomingMessage, response: http.ServerResponse) {
    const url = incoming.url ?? ''
    const wire = Object.entries(WIRES).find(([route]) => url.includes(route))?.[1]
    if (!wire) return response.writeHead(404).end('{}')
    const body = await json(incoming)
    const request = wire.read?.(body) ?? (body as ModelRequest)
    requests.push(request)
    const step = pickStep(request, scripts)
    const reply = typeof step === 'function' ? await step(request) : step
    if (reply.http) {
      const error = { type: 'invalid_request_error', message: 'Scripted failure' }
      return response.writeHead(reply.http, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
    }
    const calls = (reply.calls ?? []).map(([name, args]) => ({
      id: `call_${randomUUID().slice(0, 8)}`,
      name,
      input: JSON.stringify(args),
    }))
    wire.send(response.writeHead(200, { 'content-type': 'text/event-stream' }), reply.text, calls, reply.thought)
    return response.end()
  }

  const server = http.createServer((incoming, response) => {
    answer(incoming, response).catch((error) => {
      // A killed DSH cuts its request short. Anything else is a fault in the test's script.
      if (incoming.complete) throw error
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  defer(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, scripts, requests }
}

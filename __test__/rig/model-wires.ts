// The scripted model's wires for Codex (OpenAI Responses) and Gemini.
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'

export interface ModelRequest {
  tools?: unknown[]
  messages: { role: string; content: string | { text?: string }[] }[]
}

export interface ToolCall {
  id: string
  name: string
  input: string
}

export interface Wire {
  /** Puts a request into the shape that scripts are picked by. */
  read?(body: any): ModelRequest
  send(response: ServerResponse, text: string | undefined, calls: ToolCall[], thought?: string): void
}

export const responses: Wire = {
  read: ({ tools, input }) => ({
    tools,
    messages: input.map((item: any) => ({
      role: item.type.endsWith('_call') ? 'assistant' : item.role,
      content: item.content ?? [],
    })),
  }),
  send(response, text, calls) {
    const send = (type: string, data: object) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`)
    const id = randomUUID()
    send('response.created', { response: { id } })
    if (text) {
      const item = { type: 'message', id: `msg_${id}`, role: 'assistant' }
      send('response.output_item.added', { item: { ...item, content: [] } })
      send('response.output_text.delta', { delta: text })
      send('response.output_item.done', { item: { ...item, content: [{ type: 'output_text', text }] } })
    }
    for (const call of calls) {
      const item = { type: 'function_call', call_id: call.id, name: call.name, arguments: call.input }
      send('response.output_item.done', { item })
    }
    send('response.completed', { response: { id, usage: { input_tokens: 100, output_tokens: 7, total_tokens: 107 } } })
  },
}

export const gemini: Wire = {
  read: ({ tools, contents }) => ({
    tools,
    messages: contents.map(({ role, parts }: any) => ({ role: role === 'model' ? 'assistant' : role, content: parts })),
  }),
  send(response, text, calls) {
    const parts: object[] = calls.map(({ name, input }) => ({ functionCall: { name, args: JSON.parse(input) } }))
    if (text) parts.unshift({ text })
    const candidates = [{ content: { role: 'model', parts }, finishReason: 'STOP' }]
    response.write(`data: ${JSON.stringify({ candidates })}\n\n`)
  },
}

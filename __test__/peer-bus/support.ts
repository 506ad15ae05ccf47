// Real DSH with the bus and the probe, and the moves that its tests share.
import { randomUUID } from 'node:crypto'
import path from 'node:path'
import type { Profile } from '../../scripts/lib/bundles.ts'
import type { HomeOptions } from '../rig/home.ts'
import { call, makeHome, makeWorkspace, startHost, startModel, tarballOf, writePatch } from '../rig/index.ts'
import type { Reply, Step } from '../rig/model.ts'

export const probeRow = { insert: [{ id: 'probe', name: path.join(import.meta.dirname, 'probe.mjs') }] }

export const everyone = [{ from: '*', to: '*' }]

export type Dsh = Awaited<ReturnType<Awaited<ReturnType<typeof prepareBus>>['boot']>>

export async function prepareBus(config: object, { build, ...options }: HomeOptions & { build?: Profile } = {}) {
  const home = await makeHome({ ...options, tarballs: [tarballOf('peer-bus', build)] })
  const configure = (row: object) => writePatch(home, [{ id: 'peer-bus', config: row }, probeRow])
  await configure(config)
  const model = await startModel()
  const workspace = await makeWorkspace()

  /** The mark that makes a session, prompted or messaged with it, take these steps. */
  function script(...steps: Step[]): string {
    const name = randomUUID().slice(0, 8)
    model.scripts[name] = steps
    return `[s:${name}]`
  }

  /** A step that keeps its turn running until `open` is called. */
  function latch(reply: Reply = { text: 'Done.' }) {
    const [reached, opened] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
    const step = () => (reached.resolve(), opened.promise.then(() => reply))
    return { step, reached: reached.promise, open: () => opened.resolve() }
  }

  async function boot() {
    const host = await startHost(home, { modelUrl: model.url })
    const post = (route: string, body: object) =>
      host.fetch(`/api/${route}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      })

    async function probe(method: string, args: object = {}): Promise<any> {
      const response = await post('probe', { method, args })
      if (!response.ok) throw new Error(`${method}: ${await response.text()}`)
      return response.json()
    }
    await host.until('the probe', () => probe('live').catch(() => false))

    const events = async (session: string, type: string): Promise<any[]> =>
      (await probe('events', { session })).filter((event: any) => event.type === type).map((event: any) => event.data)

    const rename = (sessionId: string, title: string) => host.rpc('session/rename', { request: { sessionId, title } })

    /** The tool's value, or `{ error }`. */
    const tool = (session: string, name: string, args: object = {}) => probe('tool', { session, name, args })

    /** What the session's tool calls gave its model. */
    const results = async (session: string) =>
      (await events(session, 'tool/result')).map(({ message: { isError, content } }) =>
        isError ? { error: content[0].text } : JSON.parse(content[0].text),
      )

    /** The bus messages that the session's model has read. */
    const letters = async (session: string) =>
      (await events(session, 'user/message'))
        .filter(({ source }) => source.kind === 'peer-bus-message')
        .map(({ id, source, content: [{ text }] }) => ({ id, source, text, body: bodyOf(text) }))

    return {
      ...host,
      probe,
      events,
      tool,
      results,
      letters,
      overview: async () => (await post('peer-bus/overview', {})).json(),
      bodies: async (session: string) => (await letters(session)).map(({ body }) => body),
      send: (from: string, target: string, text: string, more?: object) =>
        tool(from, 'bus_send', { target, text, ...more }),
      ask: (from: string, target: string, text: string, more?: object) =>
        tool(from, 'bus_ask', { target, text, ...more }),
      status: (from: string, { messageId }: { messageId: string }) => tool(from, 'bus_status', { messageId }),
      rename,
      /** New sessions in the one workspace. */
      async sessions(count: number): Promise<[string, string, string, ...string[]]> {
        const ids = []
        while (ids.length < count) ids.push(await host.createSession(workspace))
        // Else the first prompt becomes the title, and carries its script's mark into every message.
        for (const id of ids) await rename(id, 'Peer')
        return ids as never
      },
      /** Has the session's model make one call in a turn of its own, and gives the result. */
      async turn(session: string, name: string, args: object) {
        await host.prompt(session, script(call(name, args)))
        return (await results(session)).at(-1)
      },
      /** Keeps the session in a turn until the function that this gives is called. */
      async occupy(session: string) {
        const { step, reached, open } = latch()
        const { idle } = await host.startTurn(session, script(step))
        await reached
        return () => (open(), idle())
      },
    }
  }

  return { home, model, workspace, configure, script, latch, boot }
}

function bodyOf(framed: string): string {
  return [...framed.matchAll(/<(peer-text-\w+)>\n(.*?)\n<\/\1>/gs)].map((part) => part[2]).join('|')
}

/** The code of a refusal, or the whole result if it is none. */
export function codeOf(result: { error?: string }) {
  return /bus\w* rejected \(([\w-]+)\): \S/.exec(result.error ?? '')?.[1] ?? result
}

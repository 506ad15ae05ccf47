// A third-party plugin: it registers the channel "pager", and lets a test reach it and `reachPush` over DSH's server.
import { readFile } from 'node:fs/promises'

export const inject = ['reachChannels', 'reachPush', 'connection']

export function apply(ctx) {
  const seen = { sent: [], events: [], changes: [] }
  let deliver
  let failures = 0
  const entry = {
    id: 'pager',
    priority: 5,
    ownsChatId: (id) => id.startsWith('77'),
    adapter: {
      id: 'pager',
      capabilities: { text: true, file: true },
      status: () => ({ phase: 'logged-in', accountId: 'beeper' }),
      start: (_signal, onMessage) => void (deliver = onMessage),
      async send({ chatId, parts: [part] }) {
        if (failures-- > 0) throw new Error('the pager is down')
        seen.sent.push({ chatId, text: part.text ?? `${part.name}: ${await readFile(part.path, 'utf8')}` })
      },
    },
  }
  ctx.on('reach/sent', (event) => seen.events.push(event))
  ctx.effect(() => ctx.reachChannels.watch(({ id }, change) => seen.changes.push(`${change} ${id}`)))
  ctx.effect(() => ctx.reachChannels.registerChannel(entry))

  const methods = {
    seen: () => ({
      ...seen,
      listed: ctx.reachChannels.list().map(({ id, adapter }) => `${id} ${adapter.status().phase}`),
    }),
    deliver: (message) => deliver(message),
    fail: (times) => (failures = times),
    notify: ({ user, text }) => ctx.reachPush.notify(user, text),
    registerAgain: () => ctx.reachChannels.registerChannel(entry),
  }
  ctx.connection.fetch.register({
    path: '/api/probe',
    methods: ['POST'],
    requestBody: 'buffered',
    async fetch(request) {
      const [name, argument] = await request.json()
      return Response.json(await (async () => methods[name](argument))().catch(({ message }) => ({ threw: message })))
    },
  })
}

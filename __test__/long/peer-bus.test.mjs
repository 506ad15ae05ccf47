// 10,000 messages among 20 sessions of a real DSH, while their turns are cancelled at random.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { everyone, prepareBus } from '../peer-bus/support.ts'

const PER_SENDER = 500
const pick = (items) => items[Math.floor(Math.random() * items.length)]

test('each message is read once or has a receipt that says why not, in order per pair', async () => {
  const bus = await prepareBus({ allow: everyone, maxSendsPerWindow: 0, maxSendsWithoutHuman: 0 })
  const dsh = await bus.boot()
  const sessions = await dsh.sessions(20)
  // A steer overtakes a followup by design, so each pair keeps to one mode.
  const modeOf = (from, to) => ((sessions.indexOf(from) + sessions.indexOf(to)) % 5 === 0 ? 'followup' : 'steer')

  const sent = []
  let cancels = 0
  async function sendAll(from) {
    const others = sessions.filter((session) => session !== from)
    for (let number = 0; number < PER_SENDER; number++) {
      const to = pick(others)
      const { messageId, error } = await dsh.send(from, to, String(number), {
        mode: modeOf(from, to),
        supersede: Math.random() < 0.02,
      })
      expect(error).toBeUndefined()
      sent.push({ from, to, messageId })
      bus.model.requests.length = 0
      if (Math.random() < 0.05) {
        cancels++
        await dsh.cancel(pick([to, pick(sessions)]))
      }
      const queued = Math.random() < 0.01 && pick(await dsh.probe('queue', { session: to }))
      if (queued) await dsh.probe('dequeue', { session: to, id: queued.id })
    }
  }
  await Promise.all(sessions.map(sendAll))

  // A cancelled session keeps its queue until something starts it again.
  for (const session of sessions) await dsh.startTurn(session, 'Go on.')
  while ((await dsh.listSessions()).some(({ running }) => running)) {
    bus.model.requests.length = 0
    await sleep(500)
  }

  const timesRead = new Map()
  for (const session of sessions) {
    const letters = await dsh.letters(session)
    for (const { id } of letters) timesRead.set(id, (timesRead.get(id) ?? 0) + 1)
    for (const pair of Map.groupBy(letters, ({ source }) => source.senderSessionId).values()) {
      const numbers = pair.map(({ body }) => Number(body))
      expect.soft(numbers).toEqual(numbers.toSorted((one, other) => one - other))
    }
  }
  const fates = {}
  for (const message of sent) {
    const { status, reason } = await dsh.status(message.from, message)
    const fate = reason?.replace(/ by bus-.*/, '') ?? status
    fates[fate] = (fates[fate] ?? 0) + 1
    expect([status, timesRead.get(message.messageId) ?? 0]).toEqual(reason ? ['discarded', 0] : ['claimed', 1])
  }
  console.log({ cancels, ...fates })
  expect(sent).toHaveLength(10_000)
  expect(timesRead.size).toBe(fates.claimed)
})

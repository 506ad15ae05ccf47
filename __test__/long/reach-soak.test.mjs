// 1,000 chat messages through dropped connections, 429s, repeats and kill -9, in real DSH.
// WeCom is left out: its protocol has no acknowledgement, so what it writes to a dead connection is lost.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { startReach } from '../reach/support.mjs'
import { until } from '../rig/index.ts'

const SERVICES = ['telegram', 'feishu', 'weixin', 'qq', 'dingtalk']
const USERS = 20
const ROUNDS = 10
const MESSAGES = SERVICES.length * USERS * ROUNDS
const KILL_EVERY = 150
const patient = { timeoutMs: 900_000 }

/** The tasks and the answers in a session, as DSH shows it to the model. */
function dialogue({ messages }) {
  const texts = messages.flatMap(({ content }) => content).map((part) => part.text ?? '')
  return texts.filter((text) => /^(\[s:task\]|did) /.test(text))
}

test('none is lost and none runs twice', async () => {
  const begun = new Set()
  const histories = new Map()
  function task(request) {
    const history = dialogue(request)
    const [, user, round] = history.at(-1).split(' ')
    begun.add(history.at(-1))
    histories.set(user, history)
    return { text: `did ${user} ${round}` }
  }
  const rig = await startReach({ services: SERVICES, scripts: { task: [task] } })
  const chats = SERVICES.map((service) => rig.chats[service])
  const people = chats.flatMap((chat) => Array.from({ length: USERS }, (_, n) => ({ chat, user: chat.user(n + 1) })))
  for (const { chat, user } of people) await rig.call('allow', { channel: chat.service, id: user })

  const said = []
  const everyone = Array.from({ length: ROUNDS }, (_, round) => people.map((person) => ({ ...person, round }))).flat()
  async function talk() {
    for (const [index, { chat, user, round }] of everyone.entries()) {
      // Stays a little ahead of DSH, so that every kill meets messages at each stage.
      await until('DSH to keep up', () => index - begun.size < 150, patient)
      said.push({ chat, message: chat.say(user, `[s:task] ${user} ${round}`) })
      if (index % 37 === 0) chat.dropConnections()
      if (index % 41 === 0) chat.throttle(2)
      if (index % 13 === 0) said[index >> 1].chat.deliverAgain(said[index >> 1].message)
      await sleep(5)
    }
  }
  let kills = 0
  async function kill() {
    for (; (kills + 1) * KILL_EVERY < MESSAGES - 50; kills++) {
      await until('the next kill', () => begun.size >= (kills + 1) * KILL_EVERY, patient)
      await rig.host.stop('SIGKILL')
      await rig.boot({ connected: false })
    }
  }
  await Promise.all([talk(), kill()])

  // One last message each makes DSH show the model, and so us, the whole of every session.
  for (const { chat, user } of people) chat.say(user, `[s:task] ${user} end`)
  const textsTo = ({ chat, user }) => chat.sent.filter((message) => message.chat === user).map(({ text }) => text)
  async function hasEveryReply() {
    const waiting = people.filter((it) => !textsTo(it).includes(`did ${it.user} end`))
    // WeChat and QQ take only so many replies after each message.
    for (const { chat, user } of waiting) chat.say(user, '/next')
    return waiting.length === 0 || sleep(3000, false)
  }
  await until('the last replies', hasEveryReply, patient)

  let [cutOff, repeatedReplies] = [0, 0]
  for (const person of people) {
    const { user } = person
    const tasks = [...Array.from({ length: ROUNDS }).keys(), 'end'].map((round) => `${user} ${round}`)
    expect(histories.get(user)).toEqual(tasks.flatMap((it) => [`[s:task] ${it}`, `did ${it}`]).slice(0, -1))
    // A kill can fall between DSH's log and our outbox. Then the reply is only in DSH, and the chat is told.
    const replies = textsTo(person).filter((text) => text.startsWith('did'))
    const unanswered = tasks.length - new Set(replies).size
    expect(textsTo(person).filter((text) => text.includes('middle of a turn')).length).toBeGreaterThanOrEqual(
      unanswered,
    )
    cutOff += unanswered
    repeatedReplies += replies.length - new Set(replies).size
  }
  console.log({ messages: said.length, kills, cutOff, repeatedReplies })
})

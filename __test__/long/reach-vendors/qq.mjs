import { assert, imported, passed, start, wait } from './support.mjs'

const { standIn, user, appId, clientSecret } = await start('qq')
Object.assign(process.env, { QQBOT_BASE_URL: standIn.url, QQBOT_TOKEN_BASE_URL: standIn.url })
const api = await imported('@tencent-connect/openclaw-qqbot/dist/src/api.js')
// This one first, as its host loads them: the two import each other.
await imported('@tencent-connect/openclaw-qqbot/dist/src/channel.js')
const { startGateway } = await imported('@tencent-connect/openclaw-qqbot/dist/src/gateway.js')
const { setQQBotRuntime } = await imported('@tencent-connect/openclaw-qqbot/dist/src/runtime.js')
setQQBotRuntime({})
const greetings = []
const account = { accountId: 'default', appId, clientSecret, markdownSupport: false, config: {} }
void startGateway({ account, cfg: {}, abortSignal: new AbortController().signal, onReady: (d) => greetings.push(d) })

// The client answers this command by itself.
async function ping(options) {
  const index = standIn.sent.length
  standIn.say(user, '/bot-ping', options)
  const { chat, text } = await wait('a pong', () => standIn.sent[index])
  assert.match(text, /pong/)
  return chat
}
assert.equal(await ping(), user)
assert.equal(await ping({ group: true }), standIn.group)
standIn.dropConnections()
assert.equal(await ping(), user)
standIn.endSession(4009)
assert.equal(await ping(), user)
assert.deepEqual(
  greetings.map((d) => (d.session_id ? 'ready' : 'resumed')),
  ['ready', 'resumed', 'ready'],
)
assert.equal(standIn.sent.length, 4)

const token = await api.getAccessToken(appId, clientSecret)
await assert.rejects(api.sendProactiveC2CMessage(token, 'USER1', 'x'), { bizCode: 40034102 })
passed()

import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { assert, imported, passed, start, wait } from './support.mjs'

const { standIn, user, token } = await start('weixin')
const modules = ['api/api', 'auth/login-qr', 'cdn/upload', 'media/media-download', 'messaging/send']
const client = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => imported(`@tencent-weixin/openclaw-weixin/dist/src/${name}.js`)))),
)
const { baseUrl, cdnBaseUrl } = standIn.config

const { sessionKey } = await client.startWeixinLoginWithQr({})
standIn.expireCode()
const login = client.waitForWeixinLogin({ sessionKey })
await wait('a new code', () => standIn.codesShown() === 2)
standIn.scan(user)
assert.partialDeepStrictEqual(await login, { connected: true, botToken: token, baseUrl, userId: user })
assert.equal((await client.notifyStart({ baseUrl, token })).ret, 0)

const file = { name: '报告.bin', bytes: Buffer.from([0, 255, 13, 10]) }
standIn.say(user, '你好')
standIn.sendFile(user, file.name, file.bytes)
const { msgs, get_updates_buf } = await client.getUpdates({ baseUrl, token })
assert.partialDeepStrictEqual(msgs[0], {
  from_user_id: user,
  message_id: '7400000000000000001',
  item_list: [{ text_item: { text: '你好' } }],
})
assert.deepEqual((await client.getUpdates({ baseUrl, token, get_updates_buf })).msgs, [])
let saved
const saveMedia = (bytes, _type, _folder, _limit, name) => (saved = { name, bytes })
await client.downloadMediaFromItem(msgs[1].item_list[0], { cdnBaseUrl, saveMedia, errLog: assert.fail })
assert.deepEqual(saved, file)

const opts = { baseUrl, token, contextToken: msgs[1].context_token }
const filePath = path.join(process.env.TMPDIR, file.name)
writeFileSync(filePath, file.bytes)
const uploaded = await client.uploadFileAttachmentToWeixin({ filePath, toUserId: user, opts, cdnBaseUrl })
await client.sendFileMessageWeixin({ to: user, text: 'here', fileName: file.name, uploaded, opts })
assert.partialDeepStrictEqual(standIn.sent, [{ chat: user, text: 'here' }, { file }])

const { typing_ticket } = await client.getConfig({ ...opts, ilinkUserId: user })
await client.sendTyping({ ...opts, body: { ilink_user_id: user, typing_ticket, status: 1 } })
assert.deepEqual(standIn.typing, [user])
standIn.throttle()
await assert.rejects(client.sendMessageWeixin({ to: user, text: 'x', opts }), /ret=-2/)
assert.equal((await client.getUpdates({ baseUrl, token: 'stale' })).errcode, -14)
passed()

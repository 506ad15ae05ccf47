import { assert, passed, required, start, wait } from './support.mjs'

const { standIn, user, appId, appSecret } = await start('feishu')
const lark = required('@larksuiteoapi/node-sdk')
const app = { appId, appSecret, domain: standIn.url, loggerLevel: lark.LoggerLevel.fatal }
const { im } = new lark.Client(app)
const events = []
const keep = (event) => void events.push(event)
const eventDispatcher = new lark.EventDispatcher(app).register({
  'im.message.receive_v1': keep,
  'card.action.trigger': keep,
})
await new lark.WSClient(app).start({ eventDispatcher })
const send = (receive_id, msg_type, content) =>
  im.message.create({
    params: { receive_id_type: 'chat_id' },
    data: { receive_id, msg_type, content: JSON.stringify(content) },
  })

const text = '界'.repeat(1200)
standIn.say(user, text)
const { message, sender } = await wait('an event in parts', () => events[0])
assert.deepEqual([sender.sender_id.open_id, JSON.parse(message.content).text], [user, text])
await wait('the acknowledgement', () => standIn.unacknowledged() === 0)

await send(message.chat_id, 'post', { zh_cn: { content: [[{ tag: 'text', text: 'hi' }]] } })
const label = { tag: 'plain_text', content: 'Yes' }
const button = { tag: 'button', text: label, behaviors: [{ type: 'callback', value: { data: 'y' } }] }
const { data: card } = await send(message.chat_id, 'interactive', { schema: '2.0', body: { elements: [button] } })
assert.partialDeepStrictEqual(standIn.sent, [{ chat: user, text: 'hi' }, { buttons: [{ label: 'Yes', data: 'y' }] }])
standIn.click(standIn.user(2), standIn.sent[1], 0)
const click = lark.normalizeCardAction(await wait('a click', () => events[1]))
assert.partialDeepStrictEqual(click, {
  messageId: card.message_id,
  operator: { openId: standIn.user(2) },
  action: { value: { data: 'y' } },
})
const closed = JSON.stringify({ schema: '2.0', body: { elements: [{ tag: 'div', text: label }] } })
await im.message.patch({ path: card, data: { content: closed } })
assert.ok(standIn.sent[1].closed)

const file = { name: '报告.bin', bytes: Buffer.from([0, 255, 13, 10]) }
await send(
  message.chat_id,
  'file',
  await im.file.create({ data: { file_type: 'stream', file_name: file.name, file: file.bytes } }),
)
assert.deepEqual(standIn.sent[2].file, file)

await wait('the acknowledgement', () => standIn.unacknowledged() === 0)
standIn.dropConnections()
standIn.sendFile(user, file.name, file.bytes)
const { message_id, content } = (await wait('an event after reconnecting', () => events[2])).message
const resource = await im.messageResource.get({
  path: { message_id, ...JSON.parse(content) },
  params: { type: 'file' },
})
assert.deepEqual(Buffer.concat(await resource.getReadableStream().toArray()), file.bytes)
passed()

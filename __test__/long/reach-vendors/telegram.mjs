import { assert, passed, required, start, wait } from './support.mjs'

const { standIn, user, token } = await start('telegram')
const { Api, Bot, InlineKeyboard, InputFile } = required('grammy')
const client = { apiRoot: standIn.url }
const bot = new Bot(token, { client })
bot.on('message:text', (ctx) =>
  ctx.reply(`${ctx.from.id}: ${ctx.msg.text}`, { reply_markup: new InlineKeyboard().text('Yes', 'y') }),
)
bot.callbackQuery('y', (ctx) => Promise.all([ctx.answerCallbackQuery(), ctx.editMessageText(`by ${ctx.from.id}`)]))
bot.on('message:document', async (ctx) => {
  const response = await fetch(`${standIn.url}/file/bot${token}/${(await ctx.getFile()).file_path}`)
  await ctx.replyWithDocument(new InputFile(await response.bytes(), ctx.msg.document.file_name))
})
const stopped = bot.start().catch((error) => error)

standIn.say(user, '你好', { group: true })
const card = await wait('a card', () => standIn.sent[0])
assert.partialDeepStrictEqual(card, {
  chat: standIn.group,
  text: `${user}: @reach_bot 你好`,
  buttons: [{ label: 'Yes' }],
})
standIn.click(standIn.user(2), card, 0)
await wait('the card to close', () => card.closed && standIn.answeredClicks.length === 1)
assert.equal(card.text, `by ${standIn.user(2)}`)

const file = { name: 'a.bin', bytes: Buffer.from([0, 255, 13, 10]) }
standIn.sendFile(user, file.name, file.bytes)
assert.deepEqual((await wait('the file', () => standIn.sent[1])).file, file)
await wait('the offset', () => standIn.unacknowledged() === 0 && standIn.connected())

standIn.throttle()
await assert.rejects(bot.api.sendMessage(user, 'x'), { error_code: 429, parameters: { retry_after: 1 } })
await new Api(token, client).getUpdates()
assert.equal((await stopped).error_code, 409)
standIn.revoke()
await assert.rejects(fetchMe, { error_code: 401 })
passed()

// A kept connection may have just been dropped.
function fetchMe() {
  return bot.api.getMe().catch(() => bot.api.getMe())
}

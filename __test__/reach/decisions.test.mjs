// Chat against the GUI, on every channel, in real DSH with Chromium.
import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { call, makeWorkspace, openDsh, screenshot } from '../rig/index.ts'
import { SERVICES } from './stand-ins/index.mjs'
import { echoResult, escalate, numberOf, startReach, userTexts } from './support.mjs'

const options = (...labels) => labels.map((label) => ({ label }))
const questions = [
  { id: 'store', question: 'Which store?', options: options('Postgres', 'SQLite') },
  { id: 'extras', question: 'Which extras?', options: options('Cache', 'Search', 'Backups'), multi_select: true },
]

let rig, page, sessionId, allowInGui
const made = (name) => existsSync(path.join(rig.workspace, name))

beforeAll(async () => {
  const plugins = [{ id: 'ask', name: '@deepseek-ai/dsh-tool-ask-user', config: { mode: 'timed' } }]
  const timed = { id: 'preset-timed', name: '@deepseek-ai/dsh-agent-preset', config: { id: 'timed', plugins } }
  rig = await startReach({ services: SERVICES, config: { silent: true }, rows: [{ insert: [timed] }] })
  sessionId = await rig.startInGui('Hello')
  await rig.idle()
  await rig.host.rpc('session/rename', { request: { sessionId, title: 'Shop' } })
  page = await openDsh(rig.host)
  await page.getByText('Shop', { exact: true }).first().click()
  allowInGui = page.getByRole('button', { name: 'Allow once' })
})

/** Has the agent ask to make a file. Gives the card, once the GUI shows its own. */
async function askToMake(name, chat, start) {
  rig.model.scripts[name] = [escalate(`touch ${name}`), { text: `End of ${name}` }]
  const card = await rig.awaitMessage(chat, new RegExp(`\\$ touch ${name}`), () => start(`[s:${name}]`))
  await allowInGui.waitFor()
  return card
}

test('a session of the GUI asks every owner, and the first answer closes the other cards', async () => {
  const { telegram, feishu } = rig.chats
  const card = await askToMake('everywhere', telegram, (text) => rig.startInGui(text, sessionId))
  const other = await rig.host.until('the card on Feishu', () => feishu.sent[0])
  expect(card.text).toMatch(
    /Allow bash\? #[0-9a-f]{6}\nworkspace-\w+ · Shop\n\n.*danger-full-access.*It needs more room/,
  )
  await screenshot(page, 'reach-gui-card')
  telegram.click(telegram.user(1), card, 1)
  await rig.host.until('its closing', () => other.closed)
  expect(other.text).toMatch(/🚫 P1 rejected by User 1001$/)
  await rig.idle()
  expect(made('everywhere')).toBe(false)
})

describe.each(SERVICES)('%s', (service) => {
  let chat, group
  const say = (text, user = chat.user(1)) => chat.say(user, text, { group })

  beforeAll(async () => {
    chat = rig.chats[service]
    group = chat.can.groups
    await rig.exchange(chat, '/session switch Shop', /Session: Shop/, { group })
  })

  test('chat wins and the GUI card goes, after a stranger and another member of the group could not approve', async () => {
    const name = `chat-${service}`
    const card = await askToMake(name, chat, say)
    expect(card.chat).toBe(group ? chat.group : chat.user(1))
    chat.say(chat.user(2), `${numberOf(card)}=1`)
    say('1', chat.user(3))
    if (chat.can.buttons) chat.click(chat.user(3), card, 0)
    const audited = async () => {
      const { audit } = await rig.overview()
      return audit.filter(({ kind, sender }) => sender.channel === service && kind.startsWith('stranger')).length
    }
    await expect.poll(audited).toBe(chat.can.buttons ? 3 : 2)
    expect([made(name), await allowInGui.isVisible(), (await rig.overview()).openCards]).toEqual([false, true, 1])

    const allow = () => (chat.can.buttons ? chat.click(chat.user(1), card, 0) : say(`${numberOf(card)}=1`))
    await rig.awaitMessage(chat, /End of/, allow)
    await allowInGui.waitFor({ state: 'detached' })
    expect(made(name)).toBe(true)
    expect(await rig.closing(chat, card)).toMatch(/allowed by/)
    expect(chat.sent.filter((message) => [chat.user(2), chat.user(3)].includes(message.chat))).toEqual([])
  })

  test('the GUI wins and the chat card closes', async () => {
    const name = `gui-${service}`
    const card = await askToMake(name, chat, say)
    await rig.awaitMessage(chat, /End of/, () => page.getByRole('button', { name: 'Reject' }).click())
    expect(await rig.closing(chat, card)).toMatch(/rejected in DSH/)
    expect(card.closed).toBe(chat.can.edits)
    await rig.exchange(chat, `${numberOf(card)}=1`, /is not open/, { group })
    expect(made(name)).toBe(false)
  })
})

describe('other kinds of card', () => {
  let chat
  beforeAll(async () => {
    chat = rig.chats.feishu
    await rig.exchange(chat, '/session switch Shop', /Session: Shop/)
    rig.model.scripts.ask = [call('ask_user_question', { questions }), echoResult]
  })

  // xmanrui/dsh-im#70
  test('a task started from chat asks in chat and in the GUI', async () => {
    const card = await rig.exchange(chat, '[s:ask]', /Q1\. Which store\?\n1\) Postgres/)
    const inGui = page.getByText('Postgres', { exact: true })
    await inGui.waitFor()
    await rig.awaitMessage(chat, /Q1 ✓ SQLite/, () => chat.click(chat.user(1), card, 1))
    const { text } = await rig.exchange(chat, `${numberOf(card)}=Q2=1,3`, /^Result/)
    expect(JSON.parse(text.slice('Result: '.length)).answers).toEqual([
      { id: 'store', selected: ['SQLite'] },
      { id: 'extras', selected: ['Cache', 'Backups'] },
    ])
    await inGui.waitFor({ state: 'hidden' })
  })

  test('a plan is shown whole, and "approve" approves it', async () => {
    rig.model.scripts.plan = [call('exit_plan_mode', { plan: '# Move the shop\n\n1. Copy the data' }), echoResult]
    await rig.exchange(chat, '/plan', /plan/i)
    const card = await rig.exchange(chat, '[s:plan]', /│ # Move the shop\n│ \n│ 1\. Copy the data/)
    const { text } = await rig.exchange(chat, `approve ${numberOf(card)}`, /^Result/)
    expect(text).toMatch(/approved/i)
  })

  test('an edit outside the workspace is shown as a diff', async () => {
    const file_path = path.join(await makeWorkspace({ 'app.ini': 'port = 80\n' }), 'app.ini')
    const wider = { sandbox_permissions: 'danger-full-access', justification: 'It lies elsewhere.' }
    const edit = call('edit', { file_path, old_string: 'port = 80', new_string: 'port = 8080', ...wider })
    rig.model.scripts.edit = [call('read', { file_path }), edit, { text: 'Edited' }]
    const card = await rig.exchange(chat, '[s:edit]', /Allow edit/)
    expect(card.text).toContain(`│ ${file_path}\n│ - port = 80\n│ + port = 8080\n`)
    await rig.awaitMessage(chat, /Edited/, () => chat.click(chat.user(1), card, 0))
    expect(readFileSync(file_path, 'utf8')).toBe('port = 8080\n')
  })

  test('a stopped turn withdraws its card on both sides', async () => {
    const card = await askToMake('stopped', chat, (text) => chat.say(chat.user(1), text))
    await rig.exchange(chat, '/stop', /Stopped/)
    expect(await rig.closing(chat, card)).toMatch(/withdrawn/)
    await allowInGui.waitFor({ state: 'detached' })
  })

  test('at the timeout, `delegate` leaves the card to the GUI, and `reject` rejects it', async () => {
    const start = (text) => chat.say(chat.user(1), text)
    // A card that times out before it has left is never sent.
    await rig.reconfigure({ cardTimeoutSec: 6 })
    const card = await askToMake('delegated', chat, start)
    expect(await rig.closing(chat, card)).toMatch(/timed out here/)
    await rig.awaitMessage(chat, /End of/, () => allowInGui.click())
    expect(made('delegated')).toBe(true)

    await rig.reconfigure({ cardTimeoutSec: 1, approvalOnTimeout: 'reject' })
    rig.model.scripts.late = [escalate('touch late'), echoResult]
    expect((await rig.exchange(chat, '[s:late]', /^Result/)).text).toMatch(/rejected/)
    await allowInGui.waitFor({ state: 'detached' })
  })

  test('a timed question can be answered after the agent has gone on, and a long turn says that it works', async () => {
    await page.close()
    await rig.reconfigure({ digestSec: 1 })
    await rig.exchange(chat, '/preset switch timed', /Preset: timed/)
    const held = Promise.withResolvers()
    const ask = call('ask_user_question', { questions: [questions[0]], timeout: 1 })
    rig.model.scripts.timed = [ask, echoResult, () => held.promise]
    await rig.exchange(chat, '[s:timed]', /^Result: .*"pending":true/)
    const card = chat.sent.findLast(({ buttons }) => buttons.length > 0)
    await rig.awaitMessage(chat, /Still working \(\d+:\d\d\)/, () => chat.click(chat.user(1), card, 1))
    held.resolve({ text: 'Thanks' })
    expect(await rig.closing(chat, card)).toMatch(/answered by/)
    const heard = () => rig.model.requests.flatMap(userTexts).join('\n')
    await expect.poll(heard).toMatch(/answer_to_pending_question.*"selected":\["SQLite"\]/)
  })
})

// Settings → Peer Bus, and DSH's own page around a released session, in Chromium.
import path from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { makeWorkspace, openDsh, openSettings, screenshot } from '../rig/index.ts'
import { codeOf, prepareBus } from './support.ts'

const markup = '<img src=x onerror="document.title=1"> `code`'

let bus, dsh, builder, reviewer, writer

const shows = (part, text) => expect.poll(() => part.innerText(), { timeout: 60_000 }).toMatch(text)

beforeAll(async () => {
  bus = await prepareBus({ allow: [{ sameWorkspace: true }, { from: 'lead', to: 'worker-*' }], resumedIdleMs: 500 })
  dsh = await bus.boot()
  ;[builder, reviewer] = await dsh.sessions(2)
  writer = await dsh.createSession(await makeWorkspace())
  await dsh.rename(builder, 'Build the parser')
  await dsh.rename(reviewer, 'Review the API')
  await dsh.rename(writer, '编写文档')
  await dsh.prompt(reviewer, 'Hello.')
  await dsh.stop()
  dsh = await bus.boot()
  for (const session of [builder, writer]) await dsh.prompt(session, 'Hello.')
})

test('a released session stays in the sidebar, and a person can go on in it', async () => {
  const page = await openDsh(dsh)
  const row = page.getByText('Review the API').first()
  await page.getByText('编写文档').first().waitFor()
  await page.getByText(path.basename(bus.workspace)).first().click()
  const held = bus.latch({ text: 'The API is sound.' })
  const asked = dsh.ask(builder, reviewer, `Is the API sound? ${bus.script(held.step)}`)
  await held.reached
  await row.click()
  await page.getByText('Hello.').first().waitFor()
  held.open()
  await asked
  // A slow page may load it again before a poll sees that it is gone.
  await expect.poll(() => dsh.probe('unloaded')).toContain(reviewer)
  await page.getByText('The API is sound.').waitFor()
  await screenshot(page, 'peer-bus-released')
  await page
    .getByRole('textbox')
    .last()
    .fill(bus.script({ text: 'Going on.' }))
  await page.keyboard.press('Enter')
  await page.getByText('Going on.').waitFor()
  expect(await page.getByRole('treeitem').filter({ hasText: 'Review the API' }).count()).toBeGreaterThan(0)
})

test('the page shows rules, grants and traffic as text, and Revoke takes effect', async () => {
  await dsh.send(writer, builder, 'May I have the changelog?')
  await dsh.slash(builder, `/bus allow ${writer}`)
  await dsh.slash(reviewer, `/bus allow ${builder}`)
  await dsh.ask(writer, builder, markup)

  for (const [locale, title, refused] of [
    ['zh-CN', '会话总线', '已拒绝'],
    ['en-US', 'Peer Bus', 'Refused'],
  ]) {
    const page = await openDsh(dsh, { locale })
    const section = await openSettings(page, title)
    await shows(section, refused)
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme })
      await screenshot(page, `peer-bus-${locale}-${colorScheme}`)
    }
    if (locale === 'zh-CN') continue

    await shows(section, markup)
    await shows(section, /Sessions that share a workspace[^]*worker-\*/)
    await shows(section, 'A rule in the config permits this too.')
    const revoke = section.getByRole('button', { name: 'Revoke 编写文档 to Build the parser' })
    await revoke.click()
    await revoke.waitFor({ state: 'detached' })
    expect(codeOf(await dsh.send(writer, builder, 'Again?'))).toBe('denied')

    await bus.configure({ maxWaitMs: 'long' })
    await shows(section, /not understood.*maxWaitMs/)
  }
})

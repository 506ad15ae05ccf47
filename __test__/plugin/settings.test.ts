// Each block is one story on one booted DSH and one page, so its tests run in order.
import { readFile, rm } from 'node:fs/promises'
import path from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  addFixtureSessions,
  bash,
  BEARER,
  bridgeRow,
  call,
  freePort,
  makeFolder,
  openDsh,
  openSettings,
  reviewerAt,
  screenshot,
  startBridge,
  writeFiles,
  writePatch,
} from '../rig/index.ts'
import { clientOf, openBridge } from '../server/support.mjs'
import { installCloudflared, squat } from './helpers.ts'

const MARKUP = '<img src=x onerror=alert(1)>'
const cart = (sum: string) => `export const total = (items) =>\n  items.reduce((sum, item) => ${sum}, 0)\n`
const project = {
  'shop/cart.mjs': cart('sum + item.price'),
  'shop/unit.mjs': `import { total } from './cart.mjs'\nprocess.exitCode = total([{ price: 2, count: 3 }]) === 6 ? 0 : 1\n`,
  'shop/checkout.mjs': `console.log('${MARKUP}')\nprocess.exitCode = 1\n`,
}
const facts = [
  { claim: 'The total now counts quantities', status: 'CONFIRMED', command: 'node unit.mjs' },
  { claim: 'Checkout still works end to end', status: 'CONFIRMED', command: 'node checkout.mjs' },
]
const scripts = {
  fix: [
    bash(`sed -i.old 's/item.price/item.price * item.count/' cart.mjs && rm cart.mjs.old`),
    bash('node unit.mjs'),
    bash('node checkout.mjs'),
    call('submit_report', { summary: 'Fixed the total. All tests pass.', facts }),
  ],
}

const shows = (part: any, text: string | RegExp) =>
  expect.poll(() => part.innerText(), { timeout: 60_000 }).toMatch(text)
const clipboard = (page: any) => page.evaluate(() => navigator.clipboard.readText())

describe('Settings → GPT Bridge', () => {
  let rig: any,
    cloudflared: any,
    squatter: any,
    page: any,
    ui: any,
    corner: any,
    folder: string,
    config: any,
    session: string
  const button = (name: string | RegExp) => ui.getByRole('button', { name })
  const tab = (name: string) => ui.getByRole('tab', { name, exact: true })
  const currentUrl = () => ui.getByRole('status', { name: 'Current URL' })
  const latestUrl = () => cloudflared.starts().at(-1).url

  beforeAll(async () => {
    folder = await makeFolder()
    await writeFiles(folder, project)
    cloudflared = await installCloudflared('rate-limited')
    const excludeWorkspaces = ['~/客户 "A": #1']
    config = {
      port: await freePort(),
      tunnel: 'quick',
      cloudflaredPath: cloudflared.path,
      workspaces: [folder],
      excludeWorkspaces,
    }
    squatter = await squat(config.port)
    rig = await startBridge({ scripts, config, credentials: {}, ready: false })
    page = await openDsh(rig.host)
    corner = page.getByRole('region', { name: 'Bridge and tunnel' })
    ui = await openSettings(page)
  })

  test('with no credential, a password field hands one to DSH', async () => {
    await shows(ui, /Bridge BLOCKED_NO_CREDENTIAL\s+Tunnel OFF[^]*No access token is set[^]*randomBytes/)
    await screenshot(page, 'no-credential')
    const field = ui.getByLabel('Access token')
    expect(await field.getAttribute('type')).toBe('password')
    await field.fill('too-short')
    await field.press('Enter')
    await shows(ui.getByRole('alert'), 'Not saved')
    await field.fill(` ${BEARER} `)
    expect(await page.content()).not.toContain(BEARER)
    await field.press('Enter')
    await expect.poll(() => readFile(path.join(rig.home.path, '.credentials.yaml'), 'utf8')).toContain(BEARER)
  })

  test('a port conflict and a failing tunnel each give their cause and next step', async () => {
    await shows(ui, /BLOCKED_PORT_CONFLICT[^]*held by another program[^]*Stop that program/)
    expect(await button('Restart tunnel').isDisabled()).toBe(true)
    squatter.leave()
    await shows(ui, /Bridge READY\s+Tunnel FAILED[^]*limiting new Quick Tunnels[^]*Next try in/)
    await screenshot(page, 'tunnel-failed')
  })

  test('Restart tunnel skips the wait; the URL appears only once it is connected', async () => {
    cloudflared.behave('disconnected')
    await button('Restart tunnel').click()
    await shows(ui, 'Tunnel STARTING')
    await shows(currentUrl(), 'Connecting to Cloudflare')
    cloudflared.behave('healthy')
    await shows(ui, 'Tunnel ONLINE')
    expect(await currentUrl().innerText()).toBe(latestUrl())
    await button('Copy Current URL').click()
    await expect.poll(() => clipboard(page)).toBe(latestUrl())
    await screenshot(page, 'connect')

    cloudflared.behave('disconnected')
    await shows(ui, /Tunnel RECONNECTING[^]*no connection to Cloudflare/)
    cloudflared.behave('healthy')
    await shows(ui, 'Tunnel ONLINE')
  })

  test('a restart shows the new URL, and what to update, until that is confirmed', async () => {
    const before = latestUrl()
    await button('Restart tunnel').click()
    await shows(ui, `Reviewers that know ${before}`)
    expect(latestUrl()).not.toBe(before)
    expect(await currentUrl().innerText()).toBe(latestUrl())
    await shows(corner, 'New URL')
    await screenshot(page, 'url-changed')
    await button('I have updated them').click()
    await expect.poll(() => ui.innerText()).not.toContain(before)
  })

  test('tabs work by keyboard, and the copied schema holds the Current URL', async () => {
    await tab('ChatGPT').focus()
    for (const key of ['End', 'ArrowLeft']) await page.keyboard.press(key)
    await button(/^Copy the schema$/).waitFor()
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
    await expect.poll(() => clipboard(page)).toContain(`url: ${latestUrl()}`)
    await tab('Command line').click()
    await shows(ui, `claude mcp add --transport http dsh http://127.0.0.1:${rig.port}/mcp`)
    await tab('Claude').click()
    await shows(ui, 'Add custom connector')
  })

  test('a client pairs with the code, is listed as text, and is revoked', async () => {
    await button('Get a pairing code').click()
    const code = await ui.getByRole('status', { name: 'Pairing code' }).innerText()
    await screenshot(page, 'pairing')
    const client = await clientOf(rig.reviewer.url, { client_name: MARKUP })
    const { sent } = await client.consent(code)
    const { refresh_token } = (await client.redeem(sent.code)).body
    const clients = ui.getByRole('region', { name: 'Connected clients' })
    await shows(clients, MARKUP)
    await button('Get a pairing code').waitFor()
    await button(/^Revoke/).click()
    await shows(clients, 'None has paired')
    expect((await client.refresh(refresh_token)).body.error).toBe('invalid_grant')
  })

  test('a preview lays claims beside their checks, with findings and the diff', async () => {
    await tab('Sessions').click()
    await shows(ui, 'No session is shared')
    session = await rig.host.runTask(path.join(folder, 'shop'), '[s:fix] Fix the cart total')
    await rig.reviewer.sealed(session)
    await button(/^Preview/).click()
    const preview = ui.getByRole('region', { name: 'What a reviewer sees' })
    await shows(preview.getByRole('row', { name: 'counts quantities' }), 'matches')
    await shows(preview.getByRole('row', { name: 'Checkout still works' }), 'contradicted')
    await shows(preview, /command_failed[^]*\+ +items\.reduce\(\(sum, item\) => sum \+ item\.price \* item\.count/)
    await preview.getByText('item.count').evaluate((line: Element) => line.scrollIntoView({ block: 'nearest' }))
    await screenshot(page, 'preview')
    await preview.getByText('Commands (3)').click()
    await preview.locator('summary', { hasText: 'node checkout.mjs' }).click()
    await shows(preview, MARKUP)
    expect(await ui.locator('img').count()).toBe(0)
    await preview.getByText('The reply as JSON').click()
    const raw = () => preview.locator('pre', { hasText: '"session_id"' }).innerText()
    await expect.poll(async () => JSON.parse(await raw())).toEqual(await rig.reviewer.getAgentBundle(session))
  })

  test('Hide and Show take effect for the reviewer, and the log has both outcomes', async () => {
    await button(/^Hide/).click()
    await shows(ui, 'Hidden sessions')
    await expect(rig.reviewer.getAgentBundle(session)).rejects.toMatchObject({ status: 404 })
    await button(/^Show/).click()
    await button(/^Hide/).waitFor()
    await rig.reviewer.readArtifact(session, { path: 'changes.diff' })
    await reviewerAt(rig.reviewer.url, 'a-wrong-token').get('/v1/agents')
    await tab('Access log').click()
    await shows(ui.getByRole('row', { name: 'changes.diff' }), /Token holder[^]*readArtifact[^]*Served/)
    await shows(ui.getByRole('row', { name: 'session_not_found' }), 'Refused')
    await shows(ui.getByRole('row', { name: 'unauthorized' }).first(), 'Refused')
    await screenshot(page, 'access-log')
  })

  test('each sharing rule shows its profile and whether it matches anything', async () => {
    await tab('Sharing').click()
    await shows(ui, /Profile web[^]*Only[^]*Sessions: 1[^]*Never[^]*客户[^]*Matches nothing[^]*Disk use[^]*\d [kM]B/)
    await screenshot(page, 'sharing')
  })

  test('the home screen has the URL, both states, Copy and Restart tunnel', async () => {
    await page.keyboard.press('Escape')
    const before = cloudflared.starts().length
    await corner.getByRole('button', { name: 'Restart tunnel' }).click()
    await expect.poll(() => cloudflared.starts().length).toBe(before + 1)
    await shows(corner, latestUrl())
    await shows(corner, /Bridge READY\s+Tunnel ONLINE/)
    await corner.getByRole('button', { name: 'Copy' }).click()
    await expect.poll(() => clipboard(page)).toBe(latestUrl())
    await screenshot(page, 'home')
    ui = await openSettings(page)
  })

  test('a copied config keeps the exclusions, and DSH applies it live', async () => {
    await ui.getByText('Choose a route').click()
    await tab('Cloudflare').click()
    await ui.getByLabel('Your URL').fill('https://review.example.com')
    await button('Copy the config').click()
    await expect.poll(() => clipboard(page)).toContain('- id: gpt-bridge-manager')
    await screenshot(page, 'stable-route')
    await writePatch(rig.home, await clipboard(page))
    await shows(ui, /Tunnel FAILED[^]*has no token/)
    expect(cloudflared.running()).toEqual([])
    await ui.getByLabel('Tunnel token').first().fill('sudo cloudflared service install eyJzdGFuZC1pbiI6MX0')
    await page.keyboard.press('Enter')
    await shows(currentUrl(), 'https://review.example.com')
    expect(cloudflared.running()[0].env).toEqual({ TUNNEL_TOKEN: 'eyJzdGFuZC1pbiI6MX0' })
    await tab('Sharing').click()
    await shows(ui, config.excludeWorkspaces[0])
  })

  test('an external route is shown and can’t be restarted', async () => {
    await writePatch(rig.home, [
      bridgeRow({ port: rig.port, tunnel: 'external', publicUrl: 'https://mine.example.com' }),
    ])
    await shows(currentUrl(), 'https://mine.example.com')
    expect(await button('Restart tunnel').isDisabled()).toBe(true)
    expect((await rig.reviewer.get('/openapi.json')).body.servers[0].url).toBe('https://mine.example.com')
  })

  test('another profile’s bad rules stop sharing until they are forgotten', async () => {
    await openBridge(rig.home.path).setRules('headless', { problem: 'A slip in its config.' })
    await shows(ui, /Bridge FAILED[^]*Nothing is shared.*headless.*A slip in its config/)
    await tab('Connect').click()
    await tab('Sharing').click()
    await button('Forget').click()
    await shows(ui, 'will be shared')
    await screenshot(page, 'other-profile')
    await button('Forget them').click()
    await shows(ui, 'Bridge READY')
    expect((await rig.reviewer.recentAgents()).agents).toHaveLength(1)
  })

  test('many sessions are paged and filtered, and one with no Run shows no text', async () => {
    await addFixtureSessions(rig.home)
    await tab('Sessions').click()
    const list = ui.getByRole('list', { name: 'Shared sessions' })
    await expect.poll(() => list.getByRole('listitem').count()).toBe(15)
    await button('Older').click()
    await expect.poll(() => list.innerText()).not.toContain('shop')
    await ui.getByRole('searchbox').fill('v4-fail-then-pass')
    await expect.poll(() => list.getByRole('listitem').count()).toBe(1)
    await button(/^Preview/).click()
    await shows(list, /Metadata only[^]*none of its text/)
  })

  test('a glob that can’t be used is FAILED, and nothing listens', async () => {
    await writePatch(rig.home, [bridgeRow({ port: rig.port, excludeWorkspaces: ['/srv/{a,b'] })])
    await shows(ui, /Bridge FAILED[^]*entry 1 of excludeWorkspaces/)
    await screenshot(page, 'bad-glob')
    expect(await rig.reviewer.isListening()).toBe(false)
  })

  test('a bad config is explained in Chinese, in the dark theme', async () => {
    await writePatch(rig.home, [bridgeRow({ prot: 1 })])
    const chinese = await openDsh(rig.host, { locale: 'zh-CN', colorScheme: 'dark' })
    const part = await openSettings(chinese)
    await shows(part, /Bridge FAILED[^]*未知的键 prot[^]*请修改此 profile/)
    await screenshot(chinese, 'bad-config-zh-dark')
    await writePatch(rig.home, [bridgeRow(config)])
    await shows(part, /隧道 ONLINE[^]*获取配对码/)
    await screenshot(chinese, 'connect-zh-dark')
  })

  test('without DSH’s own controls the page still works; a folded sidebar keeps the URL', async () => {
    let removed = false
    await page.route('**/*', async (route: any) => {
      if (route.request().resourceType() !== 'script') return route.continue()
      const response = await route.fetch()
      const body = (await response.text()).replace(
        /(function fromHost\(\) \{\s*try \{\s*return require\(")/,
        (start: string) => {
          removed = true
          return `${start}gone/`
        },
      )
      return route.fulfill({ response, body })
    })
    await page.reload()
    await corner.getByRole('button', { name: 'Copy' }).click()
    expect(removed).toBe(true)
    await expect.poll(() => clipboard(page)).toBe(latestUrl())
    ui = await openSettings(page)
    await page.setViewportSize({ width: 720, height: 900 })
    await page.getByRole('region', { name: `READY · ONLINE · ${latestUrl()}` }).waitFor()
    await screenshot(page, 'narrow-plain')
  })

  test('a stopped DSH shows no stale URL', async () => {
    await rig.host.stop()
    await shows(ui, 'DSH does not answer')
    expect(await ui.innerText()).not.toContain('trycloudflare')
  })
})

test('DSH 0.1.5 renders it too: the credential, the URL, an adopted tunnel, and a missing addon', async () => {
  const cloudflared = await installCloudflared()
  const config = { tunnel: 'quick', cloudflaredPath: cloudflared.path }
  const rig = await startBridge({ version: '0.1.5-rc.1', config, credentials: {}, ready: false })
  const page = await openDsh(rig.host)
  let ui = await openSettings(page)
  await ui.getByLabel('Access token').fill(BEARER)
  await page.keyboard.press('Enter')
  await shows(ui, /Bridge READY\s+Tunnel ONLINE/)
  const [{ url }] = cloudflared.starts()
  await shows(page.getByRole('region', { name: 'Bridge and tunnel' }), url)
  await screenshot(page, 'dsh-0.1.5')

  await page.goto((await rig.boot()).loginUrl)
  ui = await openSettings(page)
  await shows(ui, new RegExp(`${url}[^]*Adopted: .* belong to DSH profile web, pid ${rig.host.pid}`))
  expect(await ui.getByRole('button', { name: 'Restart tunnel' }).isDisabled()).toBe(true)

  const dist = path.join(rig.home.path, 'profiles/web/node_modules/dsh-gpt-bridge-manager/dist')
  await rm(path.join(dist, `dsh-gpt-bridge.${process.platform}-${process.arch}.node`))
  await page.goto((await rig.boot()).loginUrl)
  await shows(await openSettings(page), /Bridge FAILED[^]*no native addon for/)
})

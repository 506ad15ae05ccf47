import { expect, test } from 'vitest'
import { openPage, screenshot } from '../rig/index.ts'
import { clientOf, serve, startHttp } from './support.mjs'

async function openConsent(metadata, options) {
  const { url, access } = await serve()
  await access.startPairing()
  const client = await clientOf(url, metadata)
  const page = await openPage({ viewport: { width: 720, height: 760 }, ...options })
  const response = await page.goto(client.consentUrl())
  return { url, access, client, page, response }
}

test.for([
  ['en-US', 'light', 'Pairing code', 'Tries left: 4', 'Start pairing first', "This sign-in link doesn't work"],
  ['zh-CN', 'dark', '配对码', '还可以再试 4 次', '请先在 DSH', '此登录链接无效'],
])('the page explains each state in %s, %s', async ([locale, colorScheme, label, wrong, closed, broken]) => {
  const callback = 'https://claude.ai/api/mcp/auth_callback'
  const metadata = { client_name: 'Claude', redirect_uris: [callback] }
  const { page, access, client } = await openConsent(metadata, { locale, colorScheme })
  expect(await page.locator('dd').allTextContents()).toEqual(['Claude', callback])
  const background = await page.locator('main').evaluate((card) => getComputedStyle(card).backgroundColor)
  expect(background).toBe(colorScheme === 'dark' ? 'rgb(30, 32, 36)' : 'rgb(255, 255, 255)')
  await screenshot(page, `consent-${locale}`)

  await page.getByLabel(label).fill('wrong')
  await page.keyboard.press('Enter')
  await page.getByRole('alert').getByText(wrong).waitFor()
  await access.cancelPairing()
  await page.goto(client.consentUrl())
  await page.getByRole('alert').getByText(closed).waitFor()
  await screenshot(page, `consent-${locale}-closed`)
  await page.goto(client.consentUrl({ client_id: 'unknown' }))
  expect(await page.getByRole('heading').textContent()).toBe(broken)
})

test("a client's name and address stay text, on a narrow screen too, and the page can't be framed", async () => {
  const metadata = {
    client_name: '<img src=x onerror="alert(1)"></dd><b>&amp;',
    redirect_uris: [`https://claude.ai.${'long'.repeat(12)}.example/back?a=1&lt;`],
  }
  const { page, response } = await openConsent(metadata, { viewport: { width: 360, height: 760 } })
  expect(await page.locator('dd').allTextContents()).toEqual([metadata.client_name, metadata.redirect_uris[0]])
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  expect(response.headers()['content-security-policy']).toContain("frame-ancestors 'none'")
  await screenshot(page, 'consent-narrow')
})

test('Cancel tells the client, and leaves the code unspent', async () => {
  const callback = `http://127.0.0.1:${await startHttp((_, response) => response.end('Back'))}/`
  const { url, access, page } = await openConsent({ redirect_uris: [callback] })
  await page.getByRole('button', { name: 'Cancel' }).click()
  await page.getByText('Back', { exact: true }).waitFor()
  expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual({
    error: 'access_denied',
    state: 'a&b',
    iss: url,
  })
  expect(await access.pairing()).not.toBeNull()
})

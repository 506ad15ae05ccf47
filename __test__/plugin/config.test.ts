import { homedir } from 'node:os'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { parseConfig } from '../../dsh-gpt-bridge-manager/src/config.ts'
import { sentence } from '../../dsh-gpt-bridge-manager/src/problems.ts'

const defaults = { credentialRef: 'dsh_gpt_bridge_actions_token', port: 8933, tunnel: 'quick', autoSeal: true }
const external = { tunnel: 'external', publicUrl: 'https://bridge.example.com' }

test.each([
  ['', {}],
  ['port:\ncloudflaredPath: ""', {}],
  ['port: " 9000 "', { port: 9000 }],
  ['tunnel: Off', { tunnel: 'off' }],
  ['tunnel: false', { tunnel: 'off' }],
  ['autoSeal: no', { autoSeal: false }],
  ['workspaces: ~/work', { workspaces: ['~/work'] }],
  ['workspaces: []', { workspaces: [] }],
  ['excludeWorkspaces: ["~/客户 A", /srv/*]', { excludeWorkspaces: ['~/客户 A', '/srv/*'] }],
  ['bridgeRoot: ~/src/bridge', { bridgeRoot: path.join(homedir(), 'src/bridge') }],
  ['cloudflaredPath: cloudflared.exe', { cloudflaredPath: 'cloudflared.exe' }],
  ['tunnel: external\npublicUrl: https://Bridge.Example.com/', external],
  ['tunnel: external\npublicUrl: bridge.example.com', external],
])('%j is understood', (yaml, config) => {
  expect(parseConfig(parse(yaml))).toEqual({ ok: true, config: { ...defaults, ...config } })
})

test.each([
  ['- port: 1', 'must be a map'],
  ['excludeWorkspace: [/a]', 'unknown key, `excludeWorkspace`'],
  ['constructor: 1', 'unknown key'],
  ['/home/me/private: 1', 'unknown key, `…`'],
  ['port: 0', '`port`'],
  ['port: 80.5', '`port`'],
  ['port: true', '`port`'],
  ['tunnel: ngrok', '`tunnel` must be'],
  ['tunnel: named', 'needs `publicUrl`'],
  ['publicUrl: https://a.example', 'can’t use `publicUrl`'],
  ['tunnel: external\npublicUrl: http://a.example', 'https address'],
  ['tunnel: external\npublicUrl: https://a.example/mcp', 'no path'],
  ['tunnel: external\npublicUrl: https://me:pw@a.example', 'https address'],
  ['bridgeRoot: ../bridge', 'absolute path'],
  ['workspaces:', '`workspaces` must list'],
  ['excludeWorkspaces: ~', 'in quotes'],
  ['excludeWorkspaces: [/a, ~]', 'in quotes'],
  ['autoSeal:', 'true or false'],
  ['autoSeal: never', 'true or false'],
])('%j is refused with its cause', (yaml, cause) => {
  const parsed: any = parseConfig(parse(yaml))
  expect(sentence(parsed.problem)).toContain(cause)
})

test('a token typed in the wrong place is not repeated', () => {
  for (const key of ['credentialRef', 'token', 'port', 'tunnel', 'bridgeRoot']) {
    const parsed = parseConfig({ [key]: 'sk/0123456789+abcdef' })
    expect(parsed.ok).toBe(false)
    expect(JSON.stringify(parsed)).not.toContain('0123456789')
  }
})

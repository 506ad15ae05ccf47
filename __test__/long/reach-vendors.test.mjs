// The services' own clients, run against our stand-ins, which shows that those speak the real protocols.
import { hash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { cacheDir, provide } from '../../scripts/lib/cache.mjs'
import { output } from '../../scripts/lib/process.ts'
import { SERVICES } from '../reach/stand-ins/index.mjs'
import { makeFolder } from '../rig/index.ts'

const CLIENTS = {
  // Telegram publishes no client.
  grammy: '1.46.0',
  '@larksuiteoapi/node-sdk': '1.74.0',
  '@tencent-weixin/openclaw-weixin': '2.4.9',
  '@tencent-connect/openclaw-qqbot': '1.7.2',
  'dingtalk-stream': '2.1.5',
  '@wecom/aibot-node-sdk': '1.0.7',
}

// The clients have hosts built in, so each runs with its stand-in in a network namespace that has only loopback.
describe.runIf(process.platform === 'linux')("the vendor's client", () => {
  let installed
  beforeAll(async () => {
    const manifest = JSON.stringify({ private: true, dependencies: CLIENTS })
    installed = await provide(
      path.join(cacheDir, `chat-clients-${hash('sha1', manifest).slice(0, 8)}`),
      async (cwd) => {
        await writeFile(path.join(cwd, 'package.json'), manifest)
        await output(['npm', 'install', '--ignore-scripts', '--legacy-peer-deps', '--no-audit'], { cwd })
      },
    )
  })

  test.for(SERVICES)('works with the %s stand-in', async (service) => {
    const home = await makeFolder()
    const sandbox = ['bwrap', '--unshare-net', '--die-with-parent', '--ro-bind', '/', '/', '--dev', '/dev']
    const script = path.join(import.meta.dirname, 'reach-vendors', `${service}.mjs`)
    const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, CLIENTS: installed }
    expect(await output([...sandbox, '--bind', home, home, process.execPath, script], { env })).toMatch(/^passed$/m)
  })
})

// Loads a vendor's client with all its addresses pointed at a stand-in.
import assert from 'node:assert/strict'
import { createRequire, registerHooks } from 'node:module'
import os from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { startStandIn } from '../../reach/stand-ins/index.mjs'
import { until } from '../../rig/wait.ts'

export { assert }
export const wait = (what, check) => until(what, check, { timeoutMs: 60_000 })

const BUILT_IN_HOSTS = /https:\/\/[\w.]+\.(qq\.com|dingtalk\.com|feishu\.cn|larksuite\.com|telegram\.org)/g
// The Tencent clients are plugins of a host program, and one of them looks for updates.
const LEFT_OUT = /^openclaw\/|update-checker\.js$/
const IDLE = `withFileLock normalizeAccountId triggerUpdateCheck getUpdateInfo checkVersionExists
  applyAccountNameToChannelSection deleteAccountFromConfigSection setAccountEnabledInConfigSection
  registerWebhookTargetWithPluginRoute withResolvedWebhookRequestPipeline resolveWebhookTargetWithAuthOrRejectSync
  createWebhookInFlightLimiter createFixedWindowRateLimiter readWebhookBodyOrReject`.split(/\s+/)
const STUB = `export const resolvePreferredOpenClawTmpDir = () => process.env.TMPDIR,
  ${IDLE.map((name) => `${name} = (value) => value`).join()}`

export async function start(service) {
  assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo'], 'Run this through reach-vendors.test.mjs')
  const standIn = await startStandIn(service)
  registerHooks({
    resolve: (name, context, next) =>
      LEFT_OUT.test(name)
        ? { url: `data:text/javascript,${encodeURIComponent(STUB)}`, shortCircuit: true }
        : next(name, context),
    load(url, context, next) {
      const loaded = next(url, context)
      return loaded.source
        ? { ...loaded, source: String(loaded.source).replaceAll(BUILT_IN_HOSTS, standIn.url) }
        : loaded
    },
  })
  return { standIn, user: standIn.user(1), ...standIn.credential.payload }
}

export const required = (name) => createRequire(path.join(process.env.CLIENTS, 'package.json'))(name)
export const imported = (file) => import(pathToFileURL(path.join(process.env.CLIENTS, 'node_modules', file)).href)

/** The clients leave timers running. */
export function passed() {
  process.stdout.write('\npassed\n', () => process.exit(0))
}

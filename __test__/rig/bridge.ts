// The usual start of a test: real DSH with the bridge installed and READY.
import { makeHome, writeCredentials, writePatch, type Home, type HomeOptions } from './home.ts'
import { startHost, type HostOptions } from './host.ts'
import { startModel, type Scripts } from './model.ts'
import { reviewerAt } from './reviewer.ts'
import { freePort } from './wait.ts'

export const BEARER = 'test-bearer-0123456789-abcdefghij'

export interface BridgeOptions extends HomeOptions, Pick<HostOptions, 'approve' | 'env'> {
  /** A home that has the bridge installed already. */
  home?: Home
  scripts?: Scripts
  /** Laid over a free port and `tunnel: off`. */
  config?: { port?: number; [key: string]: unknown }
  /** Default: `BEARER` under the default ref. */
  credentials?: Record<string, string>
  /** false: don't wait for the port, as in a test of a blocked bridge. */
  ready?: boolean
}

/** The bridge's row for `writePatch`. Tests never open a real tunnel, so `off` is the default here. */
export function bridgeRow(config: object) {
  return { id: 'gpt-bridge-manager', config: { tunnel: 'off', ...config } }
}

export async function startBridge(options: BridgeOptions = {}) {
  const { credentials = { dsh_gpt_bridge_actions_token: BEARER }, ready = true } = options
  const port = options.config?.port ?? (await freePort())
  const home = options.home ?? (await makeHome(options))
  await writeCredentials(home, credentials)
  for (const profile of options.profiles ?? ['web']) {
    await writePatch(home, [bridgeRow({ ...options.config, port })], profile)
  }
  const model = await startModel(options.scripts)
  const reviewer = reviewerAt(`http://127.0.0.1:${port}`, BEARER)

  /** Boots DSH on this home; after `host.stop()`, a restart. */
  async function boot() {
    const host = await startHost(home, { ...options, modelUrl: model.url })
    if (ready) await host.until('the bridge to listen', reviewer.isListening)
    return host
  }

  return { home, port, model, reviewer, boot, host: await boot() }
}

import type * as native from '#addon'
import { loadAddon, platform } from '../../kit/host/addon.ts'
import type { Problem } from './problems.ts'

export type Addon = typeof native

/** The addon of a built checkout, or else the one packed beside this file. */
export function loadBridgeAddon(bridgeRoot?: string): { ok: true; addon: Addon } | { ok: false; problem: Problem } {
  const loaded = loadAddon<Addon>('dsh-gpt-bridge', bridgeRoot ?? import.meta.dirname)
  if (loaded.ok) return loaded
  if (loaded.reason === 'broken')
    return { ok: false, problem: { code: 'addonBroken', values: { detail: loaded.detail } } }
  return {
    ok: false,
    problem: { code: bridgeRoot ? 'addonNotBuilt' : 'addonMissing', values: { platform, root: bridgeRoot ?? '' } },
  }
}

import { loadAddon, platform } from '../../../kit/host/addon.ts'
import type * as Exports from '../index.d.ts'

export type Addon = typeof Exports

/** Throws a message for the user if it can't be loaded. */
export function addon(): Addon {
  const loaded = loadAddon<Addon>('dsh-grok-acp', import.meta.dirname)
  if (loaded.ok) return loaded.addon
  const cause = loaded.reason === 'missing' ? `has no addon for ${platform}` : `can't load its addon (${loaded.detail})`
  throw new Error(`This build of dsh-grok-acp ${cause}. Install one that was packed for this machine.`)
}

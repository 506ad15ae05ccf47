import { existsSync } from 'node:fs'
import { dshHome } from '../../../kit/host/home.ts'
import { loadBridgeAddon } from '../addon.ts'
import { sentence } from '../problems.ts'
import { Refusal } from './arguments.ts'

/** The addon, by default the packaged one, and the bridge of DSH_HOME. */
export function open(bridgeRoot?: string) {
  const loaded = loadBridgeAddon(bridgeRoot)
  if (!loaded.ok) throw new Refusal('no_addon', sentence(loaded.problem))
  const home = dshHome()
  if (!existsSync(home))
    throw new Refusal('no_home', `There is no DSH home at ${home}. Set DSH_HOME to the one that DSH uses.`)
  return { addon: loaded.addon, home, bridge: new loaded.addon.Bridge(home) }
}

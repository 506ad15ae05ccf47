import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { messageOf } from './errors.ts'

export const platform = `${process.platform}-${process.arch}`

export type Loaded<Addon> =
  | { ok: true; addon: Addon }
  | { ok: false; reason: 'missing' }
  | { ok: false; reason: 'broken'; detail: string }

/** Loads `<name>.<platform>-<arch>.node` from `folder`. Never throws: DSH has to boot without it. */
export function loadAddon<Addon>(name: string, folder: string): Loaded<Addon> {
  const file = path.join(folder, `${name}.${platform}.node`)
  if (!existsSync(file)) return { ok: false, reason: 'missing' }
  try {
    return { ok: true, addon: createRequire(import.meta.url)(file) as Addon }
  } catch (error) {
    return { ok: false, reason: 'broken', detail: messageOf(error) }
  }
}

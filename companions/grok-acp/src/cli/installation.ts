/** DSH and its web profile, as found without a running DSH. */
import path from 'node:path'
import { readPatchedRow, readYaml } from '../../../../kit/host/dsh-files.ts'
import { dshHome } from '../../../../kit/host/home.ts'
import { name } from '../../package.json' with { type: 'json' }
import { parseConfig, ROW } from '../config.ts'
import { findProgram } from '../engines.ts'

export const NO_DSH = 'dsh was not found. Put it on PATH, or set DSH_COMMAND to its path.'

export function installation() {
  const home = dshHome()
  const profile = path.join(home, 'profiles', 'web')
  const manifest = readYaml(path.join(profile, 'package.json')) as { dsh?: { profile?: { bundles?: string[] } } } | null
  const row = readPatchedRow(home, 'web', ROW)
  const command = process.env.DSH_COMMAND?.trim() || 'dsh'
  return {
    home,
    dsh: findProgram([/^[^~].*[/\\]/.test(command) ? path.resolve(command) : command]),
    isInstalled: manifest?.dsh?.profile?.bundles?.includes(name) === true,
    isDisabled: row.disabled === true,
    client: path.join(profile, 'node_modules', name, 'dist', 'client.js'),
    config: parseConfig(row.config, home),
  }
}

// DSH's config and credentials, read from its files, since no DSH need be running. They are never written.
import path from 'node:path'
import { parseEnv } from 'node:util'
import { isMap, readIfThere, readPatchedRow, readYaml } from '../../../kit/host/dsh-files.ts'

export const ROW = 'gpt-bridge-manager'

export const credentialsFile = (home: string) => path.join(home, '.credentials.yaml')

export const readRow = (home: string, profile: string) => readPatchedRow(home, profile, ROW)

export function readCredentials(home: string): Record<string, unknown> {
  const file = readYaml(credentialsFile(home))
  if (!isMap(file)) return {}
  // DSH turns a flat file into the versioned form at its next start.
  if (!('version' in file)) return file
  return isMap(file.refs) ? file.refs : {}
}

/** The values to mask while sealing: what DSH has saved, and the keys in its environment and ours. */
export function knownSecrets(home: string): string[] {
  const variables = [process.env, parseEnv(readIfThere(path.join(home, '.env')) ?? '')].flatMap(Object.entries)
  const keys = variables.filter(([name]) => /_API_KEY$|^DSH_GPT_BRIDGE_.*TOKEN$/i.test(name)).map(([, value]) => value)
  return [...Object.values(readCredentials(home)), ...keys].map((value) => String(value ?? '').trim()).filter(Boolean)
}

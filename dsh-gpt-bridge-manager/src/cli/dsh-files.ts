// DSH's config and credentials, read from its files, since no DSH need be running. They are never written.
import { readFileSync } from 'node:fs'
import path from 'node:path'
import { parseEnv } from 'node:util'
import { parseDocument } from 'yaml'
import { codeOf } from '../../../kit/host/errors.ts'
import { Refusal } from './arguments.ts'

export const ROW = 'gpt-bridge-manager'

export const credentialsFile = (home: string) => path.join(home, '.credentials.yaml')

export function readIfThere(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8')
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined
    throw error
  }
}

/** The parser's own message would quote the line, and with it a secret. */
function readYaml(file: string): unknown {
  const document = parseDocument(readIfThere(file) ?? '')
  const line = document.errors[0]?.linePos?.[0].line
  if (document.errors.length > 0)
    throw new Refusal('bad_file', `${file} is not valid YAML, at line ${line}. Correct it.`)
  return document.toJS()
}

const isMap = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null

/** Our row as the profile's patch, and then the home's, leave it. */
export function readRow(home: string, profile: string): { config?: unknown; disabled?: unknown } {
  const patches = [path.join(home, 'profiles', profile), home].flatMap((folder) =>
    readYaml(path.join(folder, 'cordis.patch.yml')),
  )
  return Object.assign({}, ...patches.filter((row) => isMap(row) && row.id === ROW))
}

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

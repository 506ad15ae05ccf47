// Readies a DSH home for `npm start`.
import { hash, randomBytes } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { run, type Command } from '../lib/process.ts'

const readIfThere = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '')

export const credentialsFile = (home: string) => path.join(home, '.credentials.yaml')

/** Whether DSH will find a key for the real model. */
export function hasModelKey(home: string): boolean {
  const saved = readIfThere(credentialsFile(home)) + readIfThere(path.join(home, '.env'))
  return Boolean(process.env.DEEPSEEK_API_KEY) || /^[^#\n]*\bDEEPSEEK_API_KEY\b/m.test(saved)
}

/** For our own home alone. Once the file is there it is DSH's, and the token stays the same. */
export async function makeToken(home: string): Promise<void> {
  if (existsSync(credentialsFile(home))) return
  const text = `version: 1\nrefs:\n  dsh_gpt_bridge_actions_token: "${randomBytes(32).toString('hex')}"\n`
  await writeFile(credentialsFile(home), text, { mode: 0o600, flag: 'wx' })
}

/** Installs a copy that stays in the home, since pnpm reads the tarball again at later changes to the profile. */
export async function install(dsh: Command, home: string, tarball: string): Promise<void> {
  const bytes = readFileSync(tarball)
  const name = `${path.basename(tarball, '.tgz')}-${hash('sha256', bytes).slice(0, 12)}.tgz`
  if (readIfThere(path.join(home, 'profiles/web/package.json')).includes(name)) return
  const folder = path.join(home, 'gpt-bridge-builds')
  await mkdir(folder, { recursive: true })
  await writeFile(path.join(folder, name), bytes)
  await run([...dsh, 'plugin', '--profile', 'web', 'add', path.join(folder, name)], { cwd: home })
  for (const older of await readdir(folder)) if (older !== name) await rm(path.join(folder, older))
}

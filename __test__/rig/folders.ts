// Fresh folders, outside the temp folder, which DSH's sandbox hides from agents.
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import os from 'node:os'
import path from 'node:path'
import { cacheDir } from '../../scripts/lib/cache.mjs'
import { defer } from './cleanup.ts'

export type Files = Record<string, string | Uint8Array>

/** Holds everything of this test run, and goes with the process that made it. */
export function runFolder(): string {
  if (process.env.RIG_FOLDER) return process.env.RIG_FOLDER
  mkdirSync(path.join(cacheDir, 'rig'), { recursive: true })
  const folder = realpathSync(mkdtempSync(path.join(cacheDir, 'rig', 'run-')))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  process.env.RIG_FOLDER = folder
  return folder
}

export async function makeFolder(name = 'folder'): Promise<string> {
  const folder = await mkdtemp(path.join(runFolder(), `${name}-`))
  defer(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }))
  return folder
}

export async function writeFiles(folder: string, files: Files): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true })
    await writeFile(path.join(folder, name), content)
  }
}

/** Runs git without the user's own configuration. */
export function git(cwd: string, ...args: string[]): string {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: '1' }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim()
}

/** A folder holding `files`; with `git`, a repository that has them committed on `main`. */
export async function makeWorkspace(files: Files = {}, options: { git?: boolean } = {}): Promise<string> {
  const folder = await makeFolder('workspace')
  await writeFiles(folder, files)
  if (options.git) {
    git(folder, 'init', '--initial-branch=main')
    git(folder, 'add', '--all')
    git(folder, 'commit', '--allow-empty', '--message=Start')
  }
  return folder
}

// The user's cache folder. Plain JavaScript, since the bootstrap needs it before Node 24 is there.
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises'
import os from 'node:os'
import path from 'node:path'

function userCache() {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env
  if (XDG_CACHE_HOME) return XDG_CACHE_HOME
  if (process.platform === 'win32' && LOCALAPPDATA) return LOCALAPPDATA
  return path.join(os.homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache')
}

/** Tools, homes and workspaces live here, because DSH's sandbox hides the temp folder, where a clone may be. */
export const cacheDir = path.resolve(userCache(), 'dsh-gpt-bridge')

/**
 * Returns `folder`, made by `fill` if it is missing. It appears whole or not at all, so an interrupted
 * download leaves no half-made tool, and two processes may make the same one at once.
 * @param {string} folder
 * @param {(staging: string) => Promise<unknown>} fill
 */
export async function provide(folder, fill) {
  if (existsSync(folder)) return folder
  await mkdir(path.dirname(folder), { recursive: true })
  const staging = await mkdtemp(`${folder}.partial-`)
  try {
    await fill(staging)
    await rename(staging, folder).catch((error) => {
      if (!existsSync(folder)) throw error
    })
  } finally {
    await rm(staging, { recursive: true, force: true })
  }
  return folder
}

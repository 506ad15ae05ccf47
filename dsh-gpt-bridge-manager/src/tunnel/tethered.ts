/** Child processes that cannot outlive this one, even when it is killed outright. */
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process'

/**
 * Leaves a watcher on our end of stdin, then becomes the program. The pipe closes when this process
 * dies, however it dies, and the watcher kills their process group. A shell does this because
 * `process.execPath` is not Node in DSH's desktop app.
 */
const tether = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

/** What the shell exits with when the program is not executable, or not there. */
export const cannotRun = new Set([126, 127])

/** Only stderr is piped. */
export function spawnTethered(program: string, args: string[], where: Pick<SpawnOptions, 'cwd' | 'env'>): ChildProcess {
  const options: SpawnOptions = { ...where, stdio: ['pipe', 'ignore', 'pipe'], windowsHide: true }
  // On Windows, Node puts each child in a job that the system ends with its parent.
  if (process.platform === 'win32') return spawn(program, args, options)
  return spawn('/bin/sh', ['-c', tether, 'sh', program, ...args], { ...options, detached: true })
}

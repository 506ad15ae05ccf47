// A Node program that a test starts, watches and stops.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { defer } from './cleanup.ts'
import { until } from './wait.ts'

export type Env = Record<string, string | undefined>

export interface Exit {
  code: number | null
  stdout: string
  stderr: string
}

export function startNode(args: string[], { cwd, env, input }: { cwd: string; env: Env; input?: string }) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env } })
  child.stdin.end(input)
  const printed = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text))
  }
  const output = () => printed.stdout + printed.stderr
  let closed = false
  const exit = once(child, 'close').then(([code]): Exit => {
    closed = true
    return { code, ...printed }
  })

  /** Resolves once the program has exited. A killed one's children may hold its output open for longer. */
  async function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (child.exitCode !== null || child.signalCode !== null) return
    const force = setTimeout(() => child.kill('SIGKILL'), 20_000)
    child.kill(signal)
    await once(child, 'exit')
    clearTimeout(force)
  }
  defer(stop)

  return {
    pid: child.pid,
    exit,
    output,
    stop,
    /** Polls `check`; fails with the program's output if it exits or time runs out. */
    until<T>(what: string, check: () => T | Promise<T>) {
      const whileAlive = async () => {
        const gone = closed
        const value = await check()
        if (!value && gone) throw new Error(`The program exited while we waited for ${what}\n${output()}`)
        return value
      }
      return until(what, whileAlive, { context: output })
    },
  }
}

import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdir } from 'node:fs/promises'
import net from 'node:net'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { runFolder } from './folders.ts'

export type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>

/** Polls until `check` gives something truthy. `context` adds to the message if time runs out. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  { timeoutMs = 90_000, context = (): string => '' } = {},
): Promise<Truthy<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(40)) {
    const value = await check()
    if (value) return value as Truthy<T>
  }
  throw new Error(`Timed out waiting for ${what}\n${context()}`)
}

/** A port that no other test of this run gets, below the range from which the system hands out its own. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 32_000)
    const claimed = await mkdir(path.join(runFolder(), 'ports', String(port)), { recursive: true })
    if (claimed && (await canListen(port))) return port
  }
}

async function canListen(port: number): Promise<boolean> {
  const server = net.createServer().listen(port, '127.0.0.1')
  try {
    await once(server, 'listening')
  } catch {
    return false
  }
  await once(server.close(), 'close')
  return true
}

/** What the process that holds a port tells those that adopt it, kept in the store. */
import { randomUUID } from 'node:crypto'
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { TunnelMode, TunnelState } from '../status.ts'

const format = 1

export interface Published {
  owner: string
  pid: number
  mode: TunnelMode
  tunnel: TunnelState
}

interface Files {
  'state.json': Published
  /** The URL that the user's reviewers are taken to know: the first ever, or the last acknowledged. */
  'known-url.json': { url: string }
}

export class TunnelRecord {
  readonly port: number
  readonly folder: string

  constructor(home: string, port: number) {
    this.port = port
    this.folder = path.join(home, 'gpt-bridge', 'tunnel', String(port))
  }

  /** Undefined when the file is absent, damaged or of another format: the next write replaces it. */
  async read<Name extends keyof Files>(name: Name): Promise<Files[Name] | undefined> {
    try {
      const stored = JSON.parse(await readFile(path.join(this.folder, name), 'utf8')) as Files[Name] & {
        format: unknown
      }
      return stored.format === format ? stored : undefined
    } catch {
      return undefined
    }
  }

  async write<Name extends keyof Files>(name: Name, content: Files[Name]): Promise<void> {
    const draft = path.join(this.folder, `${randomUUID()}.tmp`)
    await mkdir(this.folder, { recursive: true, mode: 0o700 })
    try {
      await writeFile(draft, JSON.stringify({ format, ...content }), { mode: 0o600 })
      await rename(draft, path.join(this.folder, name))
    } finally {
      await rm(draft, { force: true })
    }
  }
}

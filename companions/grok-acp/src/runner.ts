/** The one process that an engine's sessions share. It starts on demand and stops when idle. */
import { codeOf } from '../../../kit/host/errors.ts'
import type { Addon } from './addon.ts'
import type { Config } from './config.ts'
import type { Engine } from './engines.ts'
import { EngineProcess } from './process.ts'

/** DSH waits five seconds for a plugin to unload. */
const SHUTDOWN_GRACE_MS = 3000

export class Runner {
  readonly engine: Engine
  /** Each says for how long an idle process should be kept on its account. */
  readonly keepers = new Set<() => number>()
  readonly #addon: Addon
  readonly #config: Config
  #current?: EngineProcess
  #holds = 0
  #idle?: NodeJS.Timeout
  #isClosed = false
  #suspect?: EngineProcess

  constructor(addon: Addon, engine: Engine, config: Config) {
    this.#addon = addon
    this.engine = engine
    this.#config = config
  }

  /** The running process, past its handshake. Call it under a hold. */
  async process(): Promise<EngineProcess> {
    // Two processes of one engine could both have a session's files open.
    if (this.#current?.isAlive === false) await this.#current.ended
    if (this.#config.problem) throw new Error(this.#config.problem)
    if (this.#isClosed) throw new Error('The plugin is reloading. Try again.')
    if (!this.#current?.isAlive) this.#current = new EngineProcess(this.#addon, this.engine, this.#config)
    const current = this.#current
    await current.handshake
    return current
  }

  /** Keeps the process running until the returned function is called, once. */
  hold(): () => void {
    this.#holds += 1
    clearTimeout(this.#idle)
    return () => {
      this.#holds -= 1
      if (this.#holds === 0) this.#rest()
    }
  }

  /** After some failures the next try should meet a new process: one that answers, or has read the new login. */
  failed(error: unknown): void {
    if (codeOf(error) === 'engine_hung' || codeOf(error) === 'logged_out') this.#suspect = this.#current
  }

  /** No session is at work, so stopping the process cuts off no turn. */
  #rest(): void {
    if (this.#current === this.#suspect) return void this.#current?.stop(0)
    const idleMs = Math.max(this.#config.idleDisposeMs, ...[...this.keepers].map((keeper) => keeper()))
    if (idleMs < Infinity) this.#idle = setTimeout(() => this.#current?.stop(), idleMs).unref()
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#idle)
    await this.#current?.stop(Math.min(this.#config.disposeGraceMs, SHUTDOWN_GRACE_MS))
  }
}

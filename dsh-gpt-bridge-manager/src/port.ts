import type { Bridge, Server } from '#addon'
import { codeOf, messageOf } from '../../kit/host/errors.ts'
import type { Addon } from './addon.ts'
import type { BridgeState } from './status.ts'

/** Our claim on the port: listen when it is free, adopt a bridge that proves itself, and leave anything else alone. */
export class Port {
  readonly #addon: Addon
  readonly #bridge: Bridge
  readonly #number: number
  #held: { server: Server; bearer: string } | undefined

  constructor(addon: Addon, bridge: Bridge, number: number) {
    this.#addon = addon
    this.#bridge = bridge
    this.#number = number
  }

  /** Call it again and again: that is how a conflict clears, and how an adopted bridge's place is taken. */
  async claim(bearer: string): Promise<BridgeState> {
    if (!this.#held) return this.#acquire(bearer)
    if (this.#held.bearer !== bearer) this.#held.server.setBearer(bearer)
    this.#held.bearer = bearer
    return { state: 'READY', role: 'owned', port: this.#held.server.port }
  }

  async release(): Promise<void> {
    const server = this.#held?.server
    this.#held = undefined
    await server?.stop()
  }

  async #acquire(bearer: string): Promise<BridgeState> {
    const port = this.#number
    // Ask before binding: macOS and Windows let 127.0.0.1 be bound over another program's 0.0.0.0.
    let holder = port === 0 ? 'free' : await this.#addon.probePort(this.#bridge, port, bearer)
    if (holder === 'free') {
      try {
        this.#held = { server: await this.#addon.Server.listen(this.#bridge, port, bearer), bearer }
        return await this.claim(bearer)
      } catch (error) {
        if (codeOf(error) === 'listen_failed') {
          return { state: 'FAILED', problem: { code: 'cannotListen', values: { port, detail: messageOf(error) } } }
        }
        if (codeOf(error) !== 'port_in_use') throw error
        // Someone was quicker, most likely a second DSH that saw the same free port.
        holder = await this.#addon.probePort(this.#bridge, port, bearer)
      }
    }
    if (holder === 'ours') return { state: 'READY', role: 'adopted', port }
    return { state: 'BLOCKED_PORT_CONFLICT', problem: { code: 'portConflict', values: { port } } }
  }
}

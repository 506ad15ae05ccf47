/** The bridge's way out: the port, its tunnel, and what other processes are told of both. Free of Cordis. */
import type { Access, Bridge } from '#addon'
import { codeOf, messageOf } from '../../kit/host/errors.ts'
import { repeat, type Repeating } from '../../kit/host/repeat.ts'
import type { Addon } from './addon.ts'
import type { Config } from './config.ts'
import { Port } from './port.ts'
import type { Problem } from './problems.ts'
import { currentUrl, type BridgeState, type Status } from './status.ts'
import { PublicRoute, type RouteConfig } from './tunnel/public-route.ts'
import { TunnelRecord } from './tunnel/record.ts'

export interface GatewayOptions {
  addon: Addon
  bridge: Bridge
  home: string
  config: RouteConfig & Pick<Config, 'port'>
  /** What a process that adopts this one calls it. */
  owner: string
  onChange?: (status: Status) => void
}

export interface Keys {
  /** The Bearer, or why there is none. */
  bearer: string | Problem
  tunnelToken?: string | undefined
}

const checkEveryMs = 1000

export class Gateway {
  readonly #options: GatewayOptions
  readonly #access: Access
  readonly #port: Port
  readonly #route: PublicRoute
  readonly #loop: Repeating
  #keys: Keys = { bearer: { code: 'captureOnly' } }
  #record: TunnelRecord | undefined
  #owned = false
  #restartWanted = false
  #published = ''
  #status: Status

  constructor(options: GatewayOptions) {
    const { addon, bridge, config } = options
    this.#options = options
    this.#access = new addon.Access(bridge)
    this.#port = new Port(addon, bridge, config.port)
    this.#route = new PublicRoute(config, () => void this.#loop.now())
    this.#status = this.#closed({ state: 'BLOCKED_NO_CREDENTIAL', problem: { code: 'captureOnly' } })
    this.#loop = repeat(
      checkEveryMs,
      async () => this.#show(await this.#reconcile()),
      (error) => {
        const problem: Problem = { code: 'unexpected', values: { detail: messageOf(error) } }
        this.#show({ ...this.#closed({ state: 'FAILED', problem }), tunnel: this.#route.state })
      },
    )
  }

  status(): Status {
    return this.#status
  }

  /** Resolves once they are in force. Nothing listens before the first call. */
  async setCredentials(keys: Keys): Promise<void> {
    if (JSON.stringify(keys) === JSON.stringify(this.#keys)) return
    this.#keys = keys
    await this.#loop.now()
  }

  /** Resolves once the new cloudflared is starting, or with the reason why there will be none. */
  async restartTunnel(): Promise<Problem | undefined> {
    const { bridge, mode, owner = 'unknown' } = this.#status
    if (!this.#owned) return 'problem' in bridge ? bridge.problem : { code: 'tunnelNotOurs', values: { owner } }
    if (mode === 'off' || mode === 'external') return { code: 'tunnelNotManaged', values: { mode } }
    this.#restartWanted = true
    await this.#loop.now()
    return undefined
  }

  /** The user has given reviewers the Current URL, so the notice of its change can go. */
  async acknowledgeUrl(): Promise<void> {
    const url = currentUrl(this.#status.tunnel)
    if (url) await this.#record?.write('known-url.json', { url })
    await this.#loop.now()
  }

  /** Stops only what this process started. */
  async stop(): Promise<void> {
    await this.#loop.stop()
    await this.#letGo()
  }

  async #reconcile(): Promise<Status> {
    const { bearer, tunnelToken } = this.#keys
    if (typeof bearer !== 'string') {
      await this.#letGo()
      return this.#closed({ state: 'BLOCKED_NO_CREDENTIAL', problem: bearer })
    }
    const bridge = await this.#port.claim(bearer)
    if (bridge.state !== 'READY') return this.#closed(bridge)

    const record = (this.#record ??= new TunnelRecord(this.#options.home, bridge.port))
    this.#owned = bridge.role === 'owned'
    const status: Status = {
      bridge,
      ...(this.#owned ? await this.#runTunnel(record, bridge.port, tunnelToken) : await adoptedTunnel(record)),
    }

    const url = currentUrl(status.tunnel)
    const known = url && (await record.read('known-url.json'))?.url
    if (url && !known) await record.write('known-url.json', { url })
    if (known && known !== url) status.previousUrl = known

    const detail = await this.#options.bridge.sharingProblem()
    if (detail) status.bridge = { state: 'FAILED', problem: { code: 'nothingShared', values: { detail } } }
    return status
  }

  async #runTunnel(record: TunnelRecord, port: number, token: string | undefined): Promise<Omit<Status, 'bridge'>> {
    if (this.#restartWanted) await this.#route.close()
    this.#restartWanted = false
    await this.#route.open(port, record.folder, token)
    const tunnel = this.#route.state
    await this.#publish(tunnel)
    return { tunnel, mode: this.#options.config.tunnel }
  }

  async #publish(tunnel: Status['tunnel']): Promise<void> {
    const { owner, config } = this.#options
    const text = JSON.stringify(tunnel)
    if (!this.#record || text === this.#published) return
    await this.#access.publishUrl(this.#record.port, currentUrl(tunnel) ?? null)
    await this.#record.write('state.json', { owner, pid: process.pid, mode: config.tunnel, tunnel })
    this.#published = text
  }

  async #letGo(): Promise<void> {
    if (!this.#owned) return
    this.#owned = false
    // While the port is still ours, or this would overwrite a successor's URL. A full disk must not keep it open.
    await this.#publish({ state: 'OFF' }).catch(() => {})
    this.#published = ''
    await Promise.all([this.#route.close(), this.#port.release()])
  }

  #closed(bridge: BridgeState): Status {
    return { bridge, tunnel: { state: 'OFF' }, mode: this.#options.config.tunnel }
  }

  #show(status: Status): void {
    if (JSON.stringify(status) === JSON.stringify(this.#status)) return
    this.#status = status
    this.#options.onChange?.(status)
  }
}

/** A record that a killed process left behind names a URL that is dead. */
async function adoptedTunnel(record: TunnelRecord): Promise<Omit<Status, 'bridge'>> {
  const published = await record.read('state.json')
  if (!published || !isRunning(published.pid)) return { tunnel: { state: 'OFF' }, mode: 'off' }
  const { tunnel, mode, owner, pid } = published
  return { tunnel, mode, owner: `${owner}, pid ${pid}` }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

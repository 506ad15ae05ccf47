import type { Config } from '../config.ts'
import type { TunnelState } from '../status.ts'
import { superviseTunnel, type Supervisor } from './supervisor.ts'

export type RouteConfig = Pick<Config, 'tunnel' | 'cloudflaredPath' | 'publicUrl'>

/** How a port of ours is reached from outside, in any of the four modes. */
export class PublicRoute {
  state: TunnelState = { state: 'OFF' }
  readonly #config: RouteConfig
  readonly #onChange: () => void
  #open: { token: string | undefined; supervisor: Supervisor | undefined } | undefined

  constructor(config: RouteConfig, onChange: () => void) {
    this.#config = config
    this.#onChange = onChange
  }

  /** Does nothing if it is open already, unless a named tunnel's token has changed. */
  async open(port: number, folder: string, token: string | undefined): Promise<void> {
    const { tunnel: mode, publicUrl: url = '', cloudflaredPath: program = 'cloudflared' } = this.#config
    if (this.#open && (mode !== 'named' || this.#open.token === token)) return
    await this.close()
    const onState = (state: TunnelState) => {
      this.state = state
      this.#onChange()
    }
    let supervisor: Supervisor | undefined
    if (mode === 'quick') supervisor = superviseTunnel({ program, folder, port }, onState)
    if (mode === 'external') onState({ state: 'ONLINE', url })
    if (mode === 'named') {
      if (token) supervisor = superviseTunnel({ program, folder, port, named: { token, url } }, onState)
      else onState({ state: 'FAILED', problem: { code: 'tunnelTokenMissing' } })
    }
    this.#open = { token, supervisor }
  }

  async close(): Promise<void> {
    const supervisor = this.#open?.supervisor
    this.#open = undefined
    this.state = { state: 'OFF' }
    await supervisor?.stop()
  }
}

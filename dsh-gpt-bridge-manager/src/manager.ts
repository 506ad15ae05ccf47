/** One loaded row of the plugin: its addon, rules, secrets and gateway. Every fault here is a state, never a throw. */
import type { Bridge } from '#addon'
import type { Context } from '../../kit/host/context.ts'
import { messageOf } from '../../kit/host/errors.ts'
import { dshHome, profileName } from '../../kit/host/home.ts'
import { repeat, type Repeating } from '../../kit/host/repeat.ts'
import { loadBridgeAddon, type Addon } from './addon.ts'
import { attachCapture } from './capture/index.ts'
import { defaults, parseConfig, rulesOf, type Config, type Parsed } from './config.ts'
import { credentialsPending, modelKeyRefs, readSecrets, type Secrets } from './credentials.ts'
import { Gateway } from './gateway.ts'
import { sentence, type Problem } from './problems.ts'
import { currentUrl, describe, type Status } from './status.ts'

const checkEveryMs = 1000
const credentialsPatienceMs = 5000

export interface Core {
  addon: Addon
  bridge: Bridge
}

export class Manager {
  readonly home: string
  readonly profile: string
  readonly parsed: Parsed
  readonly #ctx: Context
  readonly #bridgeRoot: string | undefined
  readonly #loop: Repeating
  readonly #ready = Promise.withResolvers<void>()
  readonly #startedAt = performance.now()
  /** Replaced values stay, since a log may still print them. */
  readonly #masked = new Set<string>()
  readonly #otherRefs = new Set<string>()
  #core: Core | undefined
  #gateway: Gateway | undefined
  #problem: Problem | undefined
  #rulesInForce = false
  #closedForOthers = false
  #announced = ''

  constructor(ctx: Context, row: unknown) {
    this.#ctx = ctx
    this.home = dshHome(ctx)
    this.profile = profileName(ctx)
    this.parsed = parseConfig(row)
    // Read by itself, so that the addon can publish a slip in another key.
    const located = parseConfig({ bridgeRoot: (row as Partial<Config> | undefined)?.bridgeRoot })
    this.#bridgeRoot = located.ok ? located.config.bridgeRoot : undefined
    this.#loop = repeat(
      checkEveryMs,
      () => this.#reconcile(),
      (error) => this.#fail({ code: 'unexpected', values: { detail: messageOf(error) } }),
    )
  }

  /** Capture's hooks are registered before this returns, so that no turn is missed. */
  start(): void {
    this.#ctx.effect(() => () => this.#stop())
    this.#open()
    this.#ctx.on('credentials/reference-updated', (ref) => {
      this.#otherRefs.add(ref)
      void this.#loop.now()
    })
    this.#ctx.inject(['credentials'], () => void this.#loop.now())
    void this.#loop.now()
  }

  async status(): Promise<Status> {
    await this.#ready.promise
    await this.#loop.now()
    return this.#current()
  }

  get loaded(): boolean {
    return this.#core !== undefined
  }

  /** Throws, in words for the user, while there is no addon. */
  core(): Core {
    if (!this.#core) throw new Error(sentence(this.#obstacle()))
    return this.#core
  }

  /** Throws, in words for the user, while this process can't serve. */
  gateway(): Gateway {
    if (!this.#gateway) throw new Error(sentence(this.#obstacle()))
    return this.#gateway
  }

  #obstacle(): Problem {
    return this.#problem ?? { code: 'captureOnly' }
  }

  #current(): Status {
    if (this.#gateway && !this.#problem) return this.#gateway.status()
    const bridge = { state: this.#problem ? 'FAILED' : 'BLOCKED_NO_CREDENTIAL', problem: this.#obstacle() } as const
    return { bridge, tunnel: { state: 'OFF' }, mode: this.parsed.ok ? this.parsed.config.tunnel : 'off' }
  }

  #open(): Problem | undefined {
    if (this.#core) return undefined
    const loaded = loadBridgeAddon(this.#bridgeRoot)
    if (!loaded.ok) return loaded.problem
    const { addon } = loaded
    this.#core = { addon, bridge: new addon.Bridge(this.home) }
    attachCapture(this.#ctx, this.#core.bridge, this.#ready.promise)
    return undefined
  }

  async #reconcile(): Promise<void> {
    const noAddon = this.#open()
    if (noAddon) {
      await this.#closeForOthers()
      return this.#fail(noAddon)
    }
    const { addon, bridge } = this.core()
    const badRules = await this.#publishRules(bridge)
    const secrets = await this.#maskSecrets(bridge)
    if (credentialsPending(this.#ctx) && performance.now() - this.#startedAt < credentialsPatienceMs) return
    if (!this.parsed.ok) return this.#fail(this.parsed.problem)
    if (badRules) return this.#fail(badRules)

    this.#problem = undefined
    this.#ready.resolve()
    // Only a profile with a web UI serves. A headless run would open a public tunnel for a few seconds.
    if (!this.#gateway && !this.#ctx.get('connection')) return
    const owner = `DSH profile ${this.profile}`
    this.#gateway ??= new Gateway({
      addon,
      bridge,
      home: this.home,
      config: this.parsed.config,
      owner,
      onChange: () => this.#announce(),
    })
    await this.#gateway.setCredentials({ bearer: secrets.bearer, tunnelToken: secrets.tunnelToken })
  }

  async #publishRules(bridge: Bridge): Promise<Problem | undefined> {
    if (this.#rulesInForce) return undefined
    try {
      await bridge.setRules(this.profile, rulesOf(this.parsed))
      this.#rulesInForce = true
      return undefined
    } catch (error) {
      return { code: 'rulesRefused', values: { detail: messageOf(error) } }
    }
  }

  /** With a useless `bridgeRoot` this profile's rules can't be published, so no process may share without them. */
  async #closeForOthers(): Promise<void> {
    const packaged = loadBridgeAddon()
    if (this.#closedForOthers || !packaged.ok) return
    const bridge = new packaged.addon.Bridge(this.home)
    // Reviewers are told this, so it names no path.
    const problem = '`bridgeRoot` holds no addon that loads.'
    await bridge.setRules(this.profile, { problem }).finally(() => bridge.close())
    this.#closedForOthers = true
  }

  async #maskSecrets(bridge: Bridge): Promise<Secrets> {
    const { credentialRef } = this.parsed.ok ? this.parsed.config : defaults
    if (!this.#gateway) for (const ref of modelKeyRefs(this.#ctx)) this.#otherRefs.add(ref)
    const secrets = await readSecrets(this.#ctx, credentialRef, [...this.#otherRefs])
    const before = this.#masked.size
    for (const value of secrets.values) this.#masked.add(value)
    if (this.#masked.size > before) bridge.setSecrets([...this.#masked])
    return secrets
  }

  #fail(problem: Problem): void {
    this.#problem = problem
    this.#ready.resolve()
    // The Bearer may have been removed without our learning of it.
    void this.#gateway?.setCredentials({ bearer: problem })
    this.#announce()
  }

  /** DSH's logger prints nothing, so the terminal is told directly, once for each change. */
  #announce(): void {
    const status = this.#current()
    // cloudflared's last error changes with every retry, and is no news.
    const news = JSON.stringify([status.bridge, status.tunnel.state, currentUrl(status.tunnel)])
    if (news === this.#announced || status.tunnel.state === 'STARTING') return
    this.#announced = news
    console.warn(describe(status).replaceAll(/^/gm, 'gpt-bridge: '))
  }

  async #stop(): Promise<void> {
    this.#ready.resolve()
    await this.#loop.stop()
    const ends = await Promise.allSettled([this.#gateway?.stop(), this.#core?.bridge.close()])
    for (const end of ends) if (end.status === 'rejected') console.warn(`gpt-bridge: ${messageOf(end.reason)}`)
  }
}

/**
 * The DSH plugin: six `bus_*` tools with which sessions message, ask and wake each other, `/bus` with which a person
 * says who may, and the routes of the Settings page. The addon decides everything; this side only touches DSH.
 */
import { loadAddon, platform } from '../../../kit/host/addon.ts'
import type { Context } from '../../../kit/host/context.ts'
import { codeOf, messageOf } from '../../../kit/host/errors.ts'
import { dshHome } from '../../../kit/host/home.ts'
import { serveMethods } from '../../../kit/host/routes.ts'
import type * as Addon from '../index.js'
import { busCommand, pageMethods } from './host/controls.ts'
import type { Dsh } from './host/dsh.ts'
import { Inboxes } from './host/inboxes.ts'
import { answerRequests, warn } from './host/requests.ts'
import { readRow } from './host/row.ts'
import { busTools } from './host/tools.ts'
import { Waker } from './host/waker.ts'

export { anyConfig as Config } from '../../../kit/host/context.ts'

export const name = 'peer-bus'

export const inject = ['agents']

export function apply(ctx: Context, row: unknown): void {
  const dsh = ctx as unknown as Dsh
  const bus = start(ctx, row)
  dsh.inject(['tools'], ({ tools }) => busTools(dsh, bus).forEach((tool) => tools.register(tool)))
  ctx.inject(['commands'], ({ commands }) => void commands.register(busCommand(dsh, bus)))
  serveMethods(ctx, 'peer-bus', pageMethods(bus))
}

/** Gives the bus. If there is none, that throws the reason, so every tool, command and page shows it. */
function start(ctx: Context, row: unknown): () => Addon.PeerBus {
  const dsh = ctx as unknown as Dsh
  try {
    const loaded = loadAddon<typeof Addon>('dsh-peer-bus', import.meta.dirname)
    if (!loaded.ok) {
      throw new Error(loaded.reason === 'missing' ? `this package has no addon for ${platform}` : loaded.detail)
    }
    const inboxes = new Inboxes(dsh, (session, observation) => bus.observe(session, observation))
    const waker = new Waker(dsh)
    const bus = new loaded.addon.PeerBus(dshHome(ctx), readRow(row), answerRequests(dsh, inboxes, waker))
    ctx.effect(() => async () => {
      await bus.close().catch(warn)
      await waker.releaseAll().catch(warn)
    })
    inboxes.watch()
    // A DSH without this service ends with its one task. A session needs every other plugin before it can run.
    dsh.inject(
      ['sessionController'],
      () =>
        void dsh
          .get('loader')
          ?.await()
          .then(() => bus.sweep(), warn),
    )
    return () => bus
  } catch (error) {
    warn(error)
    const problem = Object.assign(new Error(messageOf(error)), { code: codeOf(error) ?? 'disposed' })
    return () => {
      throw problem
    }
  }
}

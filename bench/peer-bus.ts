// bus_send in real DSH, timed inside the process around DSH's own tool pipeline.
import { everyone, prepareBus, type Dsh } from '../__test__/peer-bus/support.ts'
import { cleanUp } from '../__test__/rig/cleanup.ts'
import { median, typical, type Figure } from './figure.ts'
import { writeLog } from './lib/inputs.ts'

const config = { allow: everyone, maxSendsPerWindow: 0, maxSendsWithoutHuman: 0, crossProcess: true }
const shape = { turns: 1, stepsPerTurn: 1, output: () => 'ok' }
const ROUNDS = 300

/** The target is held in a turn, so that no turn's work falls into the next send. Its queue is kept empty. */
async function sender(from: Dsh, to: Dsh): Promise<() => Promise<number>> {
  const [[session], [target]] = [await from.sessions(1), await to.sessions(1)]
  await to.occupy(target)
  return async () => {
    const ms = await from.probe('timeTool', { session, name: 'bus_send', args: { target, text: 'x'.repeat(200) } })
    const [{ id }] = await to.probe('queue', { session: target })
    await to.probe('dequeue', { session: target, id })
    return ms
  }
}

/** Taking turns spreads the machine's moods over all of them. */
async function inTurns(sends: (() => Promise<number>)[]): Promise<number[]> {
  const runs = sends.map((send) => ({ send, times: [] as number[] }))
  for (let round = 0; round < ROUNDS; round++) for (const { send, times } of runs) times.push(await send())
  return runs.map(({ times }) => median(times))
}

async function homeWith(stored: number) {
  const bus = await prepareBus(config, { build: 'release' })
  for (let at = 0; at < stored; at++) writeLog(bus.home.path, `stored-${at}`, `app-${at % 20}`, shape)
  return { dsh: await bus.boot(), boot: bus.boot }
}

export default async function peerBus(): Promise<Figure[]> {
  const [few, some, many] = [await homeWith(100), await homeWith(1000), await homeWith(10_000)]
  const listing = await typical(5, () => some.dsh.probe('timeListing'))
  const [at100 = NaN, at1000 = NaN, at10000 = NaN, across = NaN] = await inTurns([
    await sender(few.dsh, few.dsh),
    await sender(some.dsh, some.dsh),
    await sender(many.dsh, many.dsh),
    await sender(few.dsh, await few.boot()),
  ])
  await cleanUp()
  return [
    {
      name: 'bus_send to a live session, 10,000 stored',
      value: at10000,
      unit: 'ms',
      baseline: { name: 'with 100 stored', value: at100 },
      target: { ratio: 0.9 },
    },
    {
      name: 'bus_send to a live session, 1,000 stored',
      value: at1000,
      unit: 'ms',
      baseline: { name: 'one listing of DSH’s sessions', value: listing },
      target: { ratio: 100 },
    },
    { name: 'bus_send: added by another process', value: across - at100, unit: 'ms', target: { atMost: 2 } },
  ]
}

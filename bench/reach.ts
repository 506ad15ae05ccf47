// The time that dsh-reach adds to an approval, on Telegram's stand-in, beside DSH's own way to its GUI.
import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { drive } from '../__test__/rig/driver.ts'
import { median, type Figure } from './figure.ts'

const ROUNDS = 31
/** Telegram takes one message a second, and a wait for that is not our time. */
const PAUSE_MS = 1100
const target = { atMost: 20 }

/** The tests' helpers have no types. */
const support = import(new URL('../__test__/reach/support.mjs', import.meta.url).href)

const now = () => Number(process.hrtime.bigint()) / 1e6

export default async function suite(): Promise<Figure[]> {
  const { startReach, escalate } = await support
  const probe = { insert: [{ id: 'probe', name: path.join(import.meta.dirname, 'lib/reach-probe.ts') }] }
  const scripts = { go: [escalate(`node -p 'Date.now() - process.uptime() * 1000' > started`)] }
  const rig = await startReach({ profile: 'release', rows: [probe], scripts })
  const { telegram } = rig.chats
  const sessionId = await rig.host.createSession(rig.workspace)
  const printed = (event: string) =>
    Number([...rig.host.output().matchAll(RegExp(`${event} (\\d+)`, 'g'))].at(-1)[1]) / 1e6

  /** `show` starts a turn, and gives when its card was there and how to allow it. */
  async function measure(show: () => Promise<{ at: number; allow(): void }>) {
    const rounds: Record<'shown' | 'decided' | 'running', number>[] = []
    for (let round = 0; round < ROUNDS; round++) {
      const card = await show()
      await sleep(100)
      const [tap, tapOnWallClock] = [now(), Date.now()]
      card.allow()
      await sleep(PAUSE_MS)
      await rig.idle()
      const started = Number(await readFile(path.join(rig.workspace, 'started'), 'utf8'))
      rounds.push({
        shown: card.at - printed('asked'),
        decided: printed('decided') - tap,
        running: started - tapOnWallClock,
      })
    }
    return (key: keyof (typeof rounds)[number]) => median(rounds.map((times) => times[key]))
  }

  const chat = await measure(async () => {
    const card = await rig.awaitMessage(telegram, /Allow bash/, () => rig.startInGui('[s:go]', sessionId))
    return { at: card.at + now() - performance.now(), allow: () => telegram.click(telegram.user(1), card, 0) }
  })

  await rig.call('config', { crossSessionNotify: false })
  let asked = Promise.withResolvers<{ at: number; allow(): void }>()
  await drive(
    rig.host,
    () => new Promise((answer) => asked.resolve({ at: now(), allow: () => answer('allowed-once') })),
  )
  const gui = await measure(async () => {
    asked = Promise.withResolvers()
    await rig.startInGui('[s:go]', sessionId)
    return asked.promise
  })

  const figure = (name: string, key: Parameters<typeof chat>[0]): Figure => ({
    name,
    value: chat(key),
    unit: 'ms',
    baseline: { name: "DSH's GUI protocol", value: gui(key) },
  })
  return [
    { ...figure('Approval to card at the service', 'shown'), target },
    { ...figure('Tap to DSH having the answer', 'decided'), target },
    figure("Tap to the command's process, with DSH's own time", 'running'),
  ]
}

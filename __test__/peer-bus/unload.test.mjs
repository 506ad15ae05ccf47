// What is under way when a session is unloaded, by DSH's stop or by the bus.
import { beforeAll, expect, test } from 'vitest'
import { call } from '../rig/index.ts'
import { prepareBus } from './support.ts'

let bus, dsh, asker, asked, sender, stored

beforeAll(async () => {
  bus = await prepareBus({ allow: [{ sameWorkspace: true }], resumedIdleMs: 300 })
  dsh = await bus.boot()
  ;[asker, asked, sender, stored] = await dsh.sessions(4)
  for (const session of [sender, stored]) await dsh.prompt(session, 'Hello.')
  const cutOff = bus.latch()
  let attempts = 0
  const text = bus.script(() => (++attempts === 1 ? cutOff.step() : { text: 'After the restart.' }))
  await dsh.startTurn(asker, bus.script(call('bus_ask', { target: asked, text })))
  await cutOff.reached
  await dsh.stop()
  dsh = await bus.boot()
})

test('a prompt that comes while the bus unloads a session is answered', async () => {
  await dsh.prompt(sender, 'Back again.')
  const held = bus.latch()
  await dsh.send(sender, stored, bus.script(held.step))
  await dsh.probe('pauseUnload', { session: stored })
  held.open()
  await expect.poll(() => dsh.probe('isUnloadPaused')).toBe(true)
  const text = bus.script({ text: 'Heard you.' })
  await dsh.probe('promptAndUnload', { session: stored, text })
  const texts = async (type) => (await dsh.events(stored, type)).map((data) => (data.message ?? data).content[0]?.text)
  await expect.poll(() => texts('assistant/message')).toContain('Heard you.')
  expect((await texts('user/message')).filter((said) => said === text)).toHaveLength(1)
})

test('an asker that was waiting when DSH stopped gets its answer', async () => {
  await expect.poll(() => dsh.bodies(asker)).toEqual(['After the restart.'])
})

/** Does in DSH what the addon asks. */
import { messageOf } from '../../../../kit/host/errors.ts'
import type { HostRequest } from '../../index.js'
import type { Dsh } from './dsh.ts'
import type { Inboxes } from './inboxes.ts'
import { describe, describeAgent, listStored } from './sessions.ts'
import type { Waker } from './waker.ts'

export function warn(problem: unknown): void {
  console.warn(`peer-bus: ${messageOf(problem)}`)
}

/** A title that was cut in the middle of an emoji would otherwise spoil a whole listing. */
const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value)

export function answerRequests(dsh: Dsh, inboxes: Inboxes, waker: Waker) {
  async function perform(request: HostRequest): Promise<unknown> {
    switch (request.op) {
      case 'live':
        return dsh.agents.list().map((agent) => describeAgent(dsh, agent))
      case 'stored':
        return listStored(dsh)
      case 'exists':
        return Boolean(await dsh.get('sessionPersistence')?.stat(request.session))
      case 'describe':
        return describe(dsh, request.session)
      case 'wake':
        return waker.wake(request.session)
      case 'release':
        return waker.release(request.session)
      case 'put':
        return inboxes.put(request.session, request.message)
      case 'take':
        return inboxes.take(request.session, request.id)
      case 'holds':
        return inboxes.holds(request.session, request.id)
      case 'replay':
        return inboxes.replay(request.session, request.ids)
      case 'warn':
        return warn(request.text)
    }
  }

  return (request: HostRequest) =>
    perform(request).then(
      (value) => JSON.stringify({ Ok: value ?? null }, wellFormed),
      (error: unknown) => JSON.stringify({ Err: messageOf(error) }, wellFormed),
    )
}

// Sends an addon the events that DSH's hooks would, for work that is too large or too frequent for a real DSH.
import { appendFileSync, existsSync, mkdirSync } from 'node:fs'
import path from 'node:path'
import type { Bridge } from '#addon'

export interface Printed {
  text?: string
  /** A file with the whole output, as DSH leaves for a long one. */
  spillPath?: string
}

export function recordSession(bridge: Bridge, home: string, id: string, cwd: string, lastTurn = 0) {
  const header = JSON.stringify({ type: 'session', version: 4, id, createdAt: Date.now(), cwd })
  const log = path.join(home, 'sessions/--recorded--', id, 'session.v4.jsonl')
  mkdirSync(path.dirname(log), { recursive: true })
  if (!existsSync(log)) appendFileSync(log, `${header}\n`)
  let turn = lastTurn
  let calls = 0

  function logged(type: string, data: object): string {
    const line = JSON.stringify({ type, time: Date.now(), data })
    appendFileSync(log, `${line}\n`)
    return line
  }
  /** Resolves once the event has been dealt with. */
  const awaited = (type: string, data: object) => bridge.observeBeforeTool(header, logged(type, data), 600_000)

  return {
    start(text = 'Do the work'): void {
      bridge.observe(header, logged('turn/start', { turn: ++turn }))
      bridge.observe(header, logged('user/message', { content: [{ type: 'text', text }], source: { kind: 'user' } }))
    },
    /** `act` stands for the command. Resolves to the milliseconds that it had to wait. */
    async command(command: string, act: () => Printed | void = () => {}): Promise<number> {
      const callId = `call-${turn}-${++calls}`
      const asked = performance.now()
      await awaited('tool/call', { callId, name: 'bash', arguments: { command } })
      const waited = performance.now() - asked
      const { text = '', spillPath } = act() ?? {}
      const value = { exitCode: 0, stdout: { text, spillPath, truncated: spillPath !== undefined } }
      bridge.observe(header, logged('tool/result', { message: { source: { callId } }, value }))
      return waited
    },
    submit: (report: object) => bridge.submitReport(header, report),
    /** Resolves once the turn is sealed. */
    end: () => awaited('turn/end', { turn, reason: { kind: 'completed' } }),
  }
}

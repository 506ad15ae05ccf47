/**
 * Passes what DSH sees during a turn to the addon, in order, and offers the agent `submit_report`.
 * No fault here reaches DSH, and the only wait is a bounded one before a tool or an engine that can write.
 */
import type { Bridge } from '#addon'
import { messageOf } from '../../../kit/host/errors.ts'
import { repeat } from '../../../kit/host/repeat.ts'
import type { Context, Session, SessionEvent } from './host.ts'
import { jobOutput } from './jobs.ts'
import { promptSection, reportTool } from './report.ts'

const patienceMs = 10_000
const tendEveryMs = 5000

/** Tools come from their hooks, which have the structured values that the log lacks. */
const observed = new Set([
  'turn/start',
  'step/start',
  'turn/end',
  'user/message',
  'assistant/message',
  'session/title',
  'sandbox/mode',
  'working-directory/change',
  'workspace-root/change',
  'approval/asked',
  'approval/decided',
  'deliverables/presented',
  'job/settled',
])

function warn(error: unknown): void {
  console.warn(`gpt-bridge: ${messageOf(error)}`)
}

function serialise(session: Session, event: SessionEvent): [header: string, line: string] {
  const { type, time = Date.now(), surfaceOp, data } = event
  return [JSON.stringify(session.header), JSON.stringify({ type, time, surfaceOp, data })]
}

/** `ready` settles once the sharing rules and the secrets to mask are in force. */
export function attachCapture(ctx: Context, bridge: Bridge, ready: Promise<void>): void {
  let early: (() => void)[] | undefined = []
  const started = ready.then(() => {
    for (const send of early ?? []) send()
    early = undefined
  })

  function observe(session: Session | undefined, event: () => SessionEvent): void {
    try {
      if (!session) return
      const serialised = serialise(session, event())
      if (early) early.push(() => bridge.observe(...serialised))
      else bridge.observe(...serialised)
    } catch (error) {
      warn(error)
    }
  }

  ctx.on('session/event', (session, event) => {
    if (!observed.has(event.type)) return
    observe(session, () => {
      const output = event.type === 'job/settled' ? jobOutput(ctx.get('jobs'), event.data) : undefined
      return { ...event, data: { ...event.data, stream: undefined, output } }
    })
  })

  // Once a tool has waited in vain, the rest of its turn doesn't wait.
  const impatient = new WeakSet<Session>()
  ctx.on('session/event', (session, { type }) => void (type === 'turn/start' && impatient.delete(session)))
  async function lookBefore(session: Session | undefined, event: SessionEvent): Promise<void> {
    try {
      await started
      if (!session) return
      const patience = impatient.has(session) ? 0 : patienceMs
      if (!(await bridge.observeBeforeTool(...serialise(session, event), patience))) impatient.add(session)
    } catch (error) {
      warn(error)
    }
  }

  ctx.on('tools/pre-execute', async ({ agent, callId, name, arguments: args }, next) => {
    const call = { type: 'tool/call', data: { callId, name, arguments: args } }
    await lookBefore(bridge.follows(name) ? agent?.session : undefined, call)
    return next()
  })

  // An ACP engine writes as soon as it is asked, before DSH calls any tool.
  async function* askEngine(sessionId: string, next: () => AsyncIterable<unknown>) {
    await lookBefore(ctx.get('agents')?.get(sessionId)?.session, { type: 'engine/asked', data: {} })
    yield* next()
  }
  ctx.on('llm/stream', ({ provider, sessionId, purpose }, next) =>
    provider.startsWith('acp:') && sessionId && !purpose ? askEngine(sessionId, next) : next(),
  )

  ctx.on('tools/result', ({ agent, callId, name }, { isError, content, value, meta, error }) => {
    if (!bridge.follows(name)) return
    const message = { source: { callId }, content, isError }
    observe(agent?.session, () => ({ type: 'tool/result', data: { message, value, meta, error: error?.info } }))
  })

  ctx.inject(['jobs'], ({ jobs }) => {
    jobs.onJobDone?.(({ id, detail }, agent) => {
      observe(agent?.session, () => ({ type: 'job/settled', data: { jobId: id, detail } }))
    })
  })
  ctx.inject(['tools'], ({ tools }) => void tools.register(reportTool(bridge, started)))
  ctx.inject(['systemPrompt'], ({ systemPrompt }) => void systemPrompt.section(promptSection))

  ctx.effect(() => {
    const tending = repeat(tendEveryMs, async () => (await started.then(() => bridge.tend())).forEach(warn), warn)
    void tending.now()
    return () => tending.stop()
  })
}

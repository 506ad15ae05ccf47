// Times streamed text as it arrives. As a DSH plugin, it does so for each turn and writes the reading to a file.
import { renameSync, writeFileSync } from 'node:fs'

const ARRIVALS_KEPT = 1000

export interface Reading {
  text: string
  /** The first pieces, each with the machine's monotonic time in nanoseconds. */
  arrivals: [text: string, at: string][]
  /** From the first piece to the last. */
  ms: number
  grownMb: number
}

export function meter() {
  const arrivals: Reading['arrivals'] = []
  const before = process.memoryUsage.rss()
  let [text, peak, first, last] = ['', before, 0n, 0n]
  const sample = () => (peak = Math.max(peak, process.memoryUsage.rss()))
  const sampling = setInterval(sample, 20)
  return {
    take(piece: string): void {
      last = process.hrtime.bigint()
      first ||= last
      text += piece
      if (arrivals.length < ARRIVALS_KEPT) arrivals.push([piece, String(last)])
    },
    finish(): Reading {
      clearInterval(sampling)
      return { text, arrivals, ms: Number(last - first) / 1e6, grownMb: (sample() - before) / 1e6 }
    },
  }
}

interface Context {
  on(event: 'session/event', listener: (session: unknown, event: { type: string }) => void): void
  on(
    event: 'agent/assistant-stream',
    listener: (event: { frame: { chunk?: { type: string; text: string } } }) => void,
  ): void
}

export function apply(ctx: Context, { file }: { file: string }): void {
  let running: ReturnType<typeof meter> | undefined
  ctx.on('agent/assistant-stream', ({ frame: { chunk } }) => chunk?.type === 'text-delta' && running?.take(chunk.text))
  ctx.on('session/event', (_, { type }) => {
    if (type === 'turn/start') running = meter()
    if (type !== 'turn/end') return
    writeFileSync(`${file}.new`, JSON.stringify(running?.finish()))
    renameSync(`${file}.new`, file)
  })
}

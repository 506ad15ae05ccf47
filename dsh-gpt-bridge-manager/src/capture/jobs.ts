import type { Jobs } from './host.ts'

interface Stream {
  text: string
  truncated: boolean
  spillPath: string | undefined
}

/** A settled job's output in the shape of a foreground result, read without taking it from the agent. */
export function jobOutput(jobs: Jobs | undefined, { jobId, owner }: Record<string, unknown>): object | undefined {
  if (!jobs?.readAt || typeof jobId !== 'string' || typeof owner !== 'string') return undefined
  const { chunks, lossy } = jobs.readAt(jobId, 0, owner)
  const spills = jobs.get(jobId, owner).output?.spillPaths ?? []
  const stream = (name: 'stdout' | 'stderr'): Stream => {
    const own = chunks.filter(({ channel = 'stdout' }) => channel === name)
    return {
      text: own.map(({ text }) => text).join(''),
      truncated: lossy || own.some(({ gapBefore }) => gapBefore),
      spillPath: spills.find((path) => path.endsWith(`${name}.log`)),
    }
  }
  return { stdout: stream('stdout'), stderr: stream('stderr') }
}

/** A step that runs on a timer and on demand, never twice at once. */
export interface Repeating {
  /** Resolves once a run that began after this call has ended. */
  now(): Promise<void>
  /** Resolves once the last run has ended. */
  stop(): Promise<void>
}

/** `step` first runs after `everyMs`, or at `now()`. What it throws goes to `onError`, never to the host. */
export function repeat(everyMs: number, step: () => Promise<void>, onError: (error: unknown) => void): Repeating {
  let stopped = false
  let last = Promise.resolve()
  let timer = setTimeout(now, everyMs)

  async function run() {
    if (stopped) return
    await step().catch(onError)
    clearTimeout(timer)
    if (!stopped) timer = setTimeout(now, everyMs)
  }

  function now() {
    last = last.then(run)
    return last
  }

  return {
    now,
    stop() {
      stopped = true
      clearTimeout(timer)
      return last
    },
  }
}

/** The page's calls to its bundle's `serveMethods`, and to DSH itself. URLs are relative, as DSH may sit under a path. */
import { useCallback, useEffect, useRef, useState } from 'react'
import { messageOf } from '../errors.ts'
import type { Methods } from '../routes.ts'

/** DSH is stopped or restarting, or the plugin is reloading. */
export class HostSilent extends Error {}

async function post<Reply>(route: string, body: unknown): Promise<Reply> {
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
  const { ok, reply } = await fetch(`api/${route}`, init)
    .then(async (response) => ({ ok: response.ok, reply: await response.json() }))
    .catch((cause: unknown) => Promise.reject(new HostSilent('DSH does not answer.', { cause })))
  if (!ok) throw new Error(reply.error.message)
  return reply
}

export function remote<Served extends Methods>(prefix: string) {
  return <Name extends keyof Served & string>(name: Name, ...[args]: Parameters<Served[Name]>) =>
    post<Awaited<ReturnType<Served[Name]>>>(`${prefix}/${name}`, args ?? {})
}

/** Hands a secret straight to DSH's credential service, which alone writes its file. */
export async function setCredential(ref: string, value: string): Promise<void> {
  const method = 'credentials/set'
  const call = { type: 'client-request', rpcId: `${ref}-${Date.now()}`, method, payload: { args: { ref, value } } }
  const { result } = await post<{ result: { ok: boolean; error?: { message: string } } }>(method, call)
  if (!result.ok) throw new Error(result.error?.message)
}

export interface Polled<Value> {
  /** The latest answer. It goes when a call fails, so that nothing stale passes for true. */
  value?: Value
  error?: unknown
  refresh: () => void
}

/** Calls `load` now, and again `everyMs` after each answer while the tab is in view. `load` must be stable. */
export function usePolled<Value>(load: () => Promise<Value>, everyMs: number): Polled<Value> {
  const [result, setResult] = useState<{ value?: Value; error?: unknown }>({})
  const ask = useRef(() => {})

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    let latest = 0
    async function poll() {
      clearTimeout(timer)
      const mine = ++latest
      const answer = await load().then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      )
      if (mine !== latest) return
      setResult(answer)
      timer = setTimeout(wake, everyMs)
    }
    const wake = () => void (document.hidden || poll())
    ask.current = () => void poll()
    void poll()
    document.addEventListener('visibilitychange', wake)
    return () => {
      latest += 1
      ask.current = () => {}
      clearTimeout(timer)
      document.removeEventListener('visibilitychange', wake)
    }
  }, [load, everyMs])

  return { ...result, refresh: useCallback(() => ask.current(), []) }
}

/** Runs what a control does, one at a time, and keeps its error for display. */
export function useAction(after?: () => void) {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({})
  async function run(action: () => Promise<unknown>) {
    if (state.busy) return
    setState({ busy: true })
    try {
      await action()
      setState({})
    } catch (error) {
      setState({ error: messageOf(error) })
    }
    after?.()
  }
  return { ...state, run }
}

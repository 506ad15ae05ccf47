/** The page's view of the host and of DSH's session hooks. */
import { useEffect, useSyncExternalStore } from 'react'
import { remote } from '../../../../kit/host/client/remote.ts'
import type { Offer, PageMethods } from '../page-methods.ts'

export const host = remote<PageMethods>('grok-acp')

/** What DSH hands to a component in a session's slot. Its hooks come as props, and are the same on every render. */
export interface SessionProps {
  sessionId: string
  useProjection(key: 'agentPreset'): string | null | undefined
  useSession<T>(pick: (session: { blank: boolean; running: boolean }) => T): T
}

/** A value that components in different slots share. */
export function shared<T>(value: T) {
  const listeners = new Set<() => void>()
  const subscribe = (listener: () => void) => (listeners.add(listener), () => listeners.delete(listener))
  return {
    get: () => value,
    set(next: T) {
      value = next
      listeners.forEach((listener) => listener())
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
  }
}

export const offers = shared<Offer[]>([])

/** The last thing that went wrong with a control, shown above that session's message box. */
export const failure = shared<{ sessionId: string; title?: string; message: string } | undefined>(undefined)

export function refreshOffers(): void {
  host('engines').then(offers.set, () => {})
}

/** None in a session of DSH's own. */
export function useEngine({ useProjection }: SessionProps): Offer | undefined {
  const preset = useProjection('agentPreset')
  return offers.useValue().find(({ id }) => id === preset)
}

export function useFreshOffers(sessionId: string): Offer[] {
  useEffect(refreshOffers, [sessionId])
  return offers.useValue()
}

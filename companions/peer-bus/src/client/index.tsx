/** The browser's half: Settings → Peer Bus. */
import { mount, type ClientContext } from '../../../../kit/host/client/shell.tsx'
import { phrases } from './phrases.ts'
import { Settings } from './settings.tsx'

export { inject } from '../../../../kit/host/client/shell.tsx'

export function apply(ctx: ClientContext): void {
  mount(ctx, { id: 'peer-bus', phrases, order: 61, slots: { 'settings.section': Settings } })
}

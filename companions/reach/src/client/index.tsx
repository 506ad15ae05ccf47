/** The browser's half: Settings → IM Bridge. */
import { mount, type ClientContext } from '../../../../kit/host/client/shell.tsx'
import { phrases } from './phrases.ts'
import { Settings } from './settings.tsx'

export { inject } from '../../../../kit/host/client/shell.tsx'

export function apply(ctx: ClientContext): void {
  mount(ctx, { id: 'reach', phrases, order: 63, slots: { 'settings.section': Settings } })
}

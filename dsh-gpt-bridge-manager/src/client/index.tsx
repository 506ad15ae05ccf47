/** The browser's half: the Current URL on DSH's home screen, and Settings → GPT Bridge. */
import { mount, type ClientContext } from '../../../kit/host/client/shell.tsx'
import { phrases } from './phrases/index.ts'
import { Settings } from './settings.tsx'
import { Sidebar } from './sidebar.tsx'

export { inject } from '../../../kit/host/client/shell.tsx'

export function apply(ctx: ClientContext): void {
  mount(ctx, {
    id: 'gpt-bridge',
    phrases,
    order: 60,
    slots: { 'settings.section': Settings, 'sidebar.footer.action': Sidebar },
  })
}

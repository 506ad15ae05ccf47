/** Puts a bundle's components into DSH's page. */
import { Component, type ComponentType, type ReactNode } from 'react'
import { messageOf } from '../errors.ts'
import type { Phrase } from '../phrases.ts'
import css from './parts.module.css'
import { sharedPhrases, TextContext, type Translate } from './text.tsx'

export interface ClientContext {
  effect(start: () => unknown): unknown
  locale: {
    register(namespace: string, dictionaries: Record<'en' | 'zh', Record<string, string>>): unknown
    bind(namespace: string): Translate
  }
  slots: {
    inject(name: string, register: () => unknown): unknown
    register<Props>(entry: object, component: ComponentType<Props>): unknown
  }
}

/** The client's `inject` export. */
export const inject = ['slots', 'locale']

export interface SlotProps {
  /** In the sidebar: false while it is folded to a rail. */
  wide?: boolean
}

export interface Client {
  id: string
  /** `title` names the page in Settings. */
  phrases: Record<string, Phrase> & { title: Phrase }
  order: number
  slots: Partial<Record<'settings.section' | 'sidebar.footer.action' | 'shell.overlay', ComponentType<SlotProps>>>
}

export function mount(ctx: ClientContext, { id, phrases, order, slots }: Client): void {
  const all = Object.entries<Phrase>({ ...sharedPhrases, ...phrases })
  const dictionary = (language: 0 | 1) => Object.fromEntries(all.map(([key, phrase]) => [key, phrase[language]]))
  ctx.effect(() => ctx.locale.register(id, { en: dictionary(0), zh: dictionary(1) }))
  const label = () => ctx.locale.bind(id)('title')

  for (const [name, Content] of Object.entries(slots)) {
    const Framed = framed(Content)
    ctx.slots.inject(name, () => ctx.slots.register({ name, id, order, label, locale: id }, Framed))
  }
}

/** For a slot that is registered with a `locale`, whose wording it passes on. */
export function framed<Props extends object>(Content: ComponentType<Props>) {
  return (props: Props & { t: Translate }) => (
    <TextContext.Provider value={props.t}>
      <Boundary t={props.t}>
        <Content {...props} />
      </Boundary>
    </TextContext.Provider>
  )
}

/** Keeps a fault in our rendering out of DSH's. */
class Boundary extends Component<{ t: Translate; children: ReactNode }, { detail?: string }> {
  override state: { detail?: string } = {}

  static getDerivedStateFromError(error: unknown) {
    return { detail: messageOf(error) }
  }

  override render() {
    const { detail } = this.state
    if (detail === undefined) return this.props.children
    return <p className={css.error}>{this.props.t('crashed', { detail })}</p>
  }
}

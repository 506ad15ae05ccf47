import type { ComponentType } from 'react'
import { framed, mount, type ClientContext } from '../../../../kit/host/client/shell.tsx'
import { host, refreshOffers, type SessionProps } from './host.ts'
import { choose, ModelPicker } from './models.tsx'
import { phrases } from './phrases.ts'
import { Recap } from './recap.tsx'
import { EngineNotes, EngineSwitch } from './switch.tsx'

export { inject } from '../../../../kit/host/client/shell.tsx'

const id = 'grok-acp'

interface Context extends ClientContext {
  on(event: 'connection/reset', listener: () => void): unknown
  inject(names: ['commandUi'], use: (ctx: { commandUi: { register(command: object): unknown } }) => void): unknown
}

export function apply(ctx: Context): void {
  mount(ctx, { id, phrases, order: 0, slots: {} })
  ctx.on('connection/reset', refreshOffers)
  const t = ctx.locale.bind(id)
  const add = <Props extends object>(name: string, Content: ComponentType<Props>, entry: object = { id }) =>
    ctx.slots.inject(name, () => ctx.slots.register({ name, locale: id, ...entry }, framed(Content))) as () => void

  /** The sessions in view that have an engine. DSH's seats are page-wide, so they are ours only while there is one. */
  const inView: string[] = []
  let seats: (() => void)[] = []
  function takeSeats(sessionId: string) {
    if (inView.push(sessionId) === 1) {
      const first = { priority: -1 }
      seats = [
        add('conversation.input.model', ModelPicker, first),
        add('conversation.hero.agentPreset', () => null, first),
      ]
    }
    return () => {
      inView.splice(inView.indexOf(sessionId), 1)
      if (inView.length === 0) seats.forEach((leave) => leave())
    }
  }

  add('conversation.input.left', (props: SessionProps) => <EngineSwitch {...props} takeSeats={takeSeats} />)
  add('conversation.input.dock', EngineNotes)
  add('conversation.chat.turnTail', Recap)

  ctx.inject(['commandUi'], ({ commandUi }) => {
    commandUi.register({
      name: 'models',
      description: () => t('pickModel'),
      available: ({ sessionId }: SessionProps) => inView.includes(sessionId),
      ui: {
        kind: 'popupSelect',
        async options({ sessionId }: SessionProps) {
          const { model } = await host('dials', { sessionId, start: true })
          return model?.options.map((it) => ({ id: it.id, label: it.name, active: it.id === model.current })) ?? []
        },
        onSelect: (option: { id: string }, { sessionId }: SessionProps) => choose(sessionId, 'model', option.id),
      },
    })
  })
}

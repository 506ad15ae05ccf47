import type { ReactNode } from 'react'
import { Failure, parts, Snippet } from '../../../../kit/host/client/parts.tsx'
import { useAction } from '../../../../kit/host/client/remote.ts'
import { rich } from '../../../../kit/host/client/text.tsx'
import type { Switches } from '../../index.d.ts'
import { call, type View } from './host.ts'
import { known, useText } from './phrases.ts'
import css from './reach.module.css'

const flags = ['crossSessionNotify', 'notifyTaskEvents', 'silent'] as const
const choices = [
  ['queueMode', ['queue', 'steer']],
  ['language', ['auto', 'en', 'zh']],
] as const

export function Behaviour({ overview: { switches, push }, refresh }: View) {
  const t = useText()
  const { error, run } = useAction(refresh)
  const set = (name: keyof Switches, value: boolean | string) => void run(() => call('config', { [name]: value }))
  return (
    <>
      <ul className={parts.list}>
        {flags.map((name) => (
          <Setting key={name} name={name}>
            <input
              type="checkbox"
              className={css.toggle}
              checked={switches[name]}
              onChange={({ target }) => set(name, target.checked)}
            />
          </Setting>
        ))}
        {choices.map(([name, values]) => (
          <Setting key={name} name={name}>
            <select className={css.select} value={switches[name]} onChange={({ target }) => set(name, target.value)}>
              {values.map((value) => (
                <option key={value} value={value}>
                  {known(t, 'choice', value)}
                </option>
              ))}
            </select>
          </Setting>
        ))}
      </ul>
      <Failure message={error} />
      <div className={css.item}>
        <h3>{t('push')}</h3>
        <p className={parts.hint}>{rich(t(push.state === 'off' ? 'pushOff' : 'pushOn'))}</p>
        {push.state === 'listening' && <Snippet text={push.url} name={t('push')} />}
        {push.state === 'failed' && <Failure message={push.cause} />}
      </div>
    </>
  )
}

function Setting({ name, children }: { name: keyof Switches; children: ReactNode }) {
  const t = useText()
  return (
    <li>
      <label className={css.setting}>
        <span>
          {t(`switch.${name}`)}
          <small className={parts.hint}>{t(`hint.${name}`)}</small>
        </span>
        {children}
      </label>
    </li>
  )
}

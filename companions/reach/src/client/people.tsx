import type { FormEvent } from 'react'
import { ActionButton, Badge, Button, Failure, parts } from '../../../../kit/host/client/parts.tsx'
import { Input } from '../../../../kit/host/client/primitives.tsx'
import { useAction } from '../../../../kit/host/client/remote.ts'
import { call, type View } from './host.ts'
import { Pairing } from './pairing.tsx'
import { known, useText } from './phrases.ts'
import css from './reach.module.css'

export function People(view: View) {
  const t = useText()
  const { people } = view.overview
  return (
    <>
      {people.length === 0 ? (
        <p className={parts.empty}>{t('nobody')}</p>
      ) : (
        <ul className={parts.list}>
          {people.map(({ user, name, grant }) => (
            <li key={`${user.channel}:${user.id}`} className={parts.row}>
              <div className={parts.grow}>
                <bdi>{name ?? user.id}</bdi>
                <p className={`${parts.hint} ${parts.small}`}>
                  {known(t, 'name', user.channel)} · <code>{user.id}</code>
                </p>
              </div>
              <Badge tone={grant === 'member' ? 'quiet' : 'good'}>{t(`grant.${grant}`)}</Badge>
              {(grant === 'paired' || grant === 'member') && (
                <ActionButton variant="ghost" action={() => call('remove', user)} after={view.refresh}>
                  {t('remove')}
                </ActionButton>
              )}
            </li>
          ))}
        </ul>
      )}
      <Pairing {...view} title={t('addOwner')} />
      <AddMember {...view} />
    </>
  )
}

function AddMember({ overview, refresh }: View) {
  const t = useText()
  const { error, run } = useAction(refresh)
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault()
    const form = event.currentTarget
    const values = new FormData(form)
    const user = { channel: String(values.get('channel')), id: String(values.get('id')) }
    void run(() => call('allow', user).then(() => form.reset()))
  }
  return (
    <form className={css.item} onSubmit={submit}>
      <h3>{t('addMember')}</h3>
      <p className={parts.hint}>{t('memberHint')}</p>
      <div className={parts.row}>
        <select name="channel" className={css.select} aria-label={t('channel')}>
          {overview.channels.map(({ id }) => (
            <option key={id} value={id}>
              {known(t, 'name', id)}
            </option>
          ))}
        </select>
        <Input className={parts.grow} name="id" required aria-label={t('userId')} placeholder={t('userId')} />
        <Button type="submit">{t('allow')}</Button>
      </div>
      <Failure message={error} />
    </form>
  )
}

import { ActionButton, Badge, parts } from '../../../../kit/host/client/parts.tsx'
import { Moment } from '../../../../kit/host/client/text.tsx'
import type { AuditEntry } from '../../index.d.ts'
import { call, type View } from './host.ts'
import { known, useText } from './phrases.ts'

const routine = new Set<AuditEntry['kind']>(['paired', 'allowed', 'removed', 'decided'])

export function Audit({ overview: { audit, people }, refresh }: View) {
  const t = useText()
  if (audit.length === 0) return <p className={parts.empty}>{t('noAudit')}</p>
  const mayBeAllowed = ({ kind, sender }: AuditEntry) =>
    kind === 'strangerMessage' && !people.some(({ user }) => user.channel === sender.channel && user.id === sender.id)
  return (
    <ul className={parts.list}>
      {audit.map((entry) => {
        const { at, kind, sender, detail, count } = entry
        return (
          <li key={JSON.stringify([kind, sender, detail])} className={parts.row}>
            <div className={parts.grow}>
              <Badge tone={routine.has(kind) ? 'quiet' : 'warn'}>{t(`kind.${kind}`)}</Badge> <bdi>{detail}</bdi>
              <p className={`${parts.hint} ${parts.small}`}>
                {known(t, 'name', sender.channel)} · <code>{sender.id}</code> · <Moment at={at} />
                {count > 1 && ` · ${t('times', { count })}`}
              </p>
            </div>
            {mayBeAllowed(entry) && (
              <ActionButton action={() => call('allow', sender)} after={refresh}>
                {t('allowAsMember')}
              </ActionButton>
            )}
          </li>
        )
      })}
    </ul>
  )
}

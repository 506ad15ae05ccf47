import { ActionButton, CopyButton, Notice, parts } from '../../../../kit/host/client/parts.tsx'
import { fromNow } from '../../../../kit/host/client/text.tsx'
import { call, type View } from './host.ts'
import { useText } from './phrases.ts'
import css from './reach.module.css'

export function Pairing({ overview: { pairing }, refresh, title }: View & { title: string }) {
  const t = useText()
  return (
    <Notice tone="quiet" title={title}>
      <p className={parts.hint}>
        {pairing ? t('sendCode', { when: fromNow(new Date(pairing.expiresAt), t('locale')) }) : t('pairHint')}
      </p>
      <div className={parts.row}>
        {pairing && (
          <>
            <output className={css.code} aria-label={t('pairingCode')}>
              {pairing.code}
            </output>
            <CopyButton text={pairing.code} name={t('pairingCode')} />
          </>
        )}
        <ActionButton
          variant={pairing ? 'ghost' : 'primary'}
          action={() => call(pairing ? 'cancelPairing' : 'startPairing')}
          after={refresh}
        >
          {t(pairing ? 'cancel' : 'showCode')}
        </ActionButton>
      </div>
    </Notice>
  )
}

import { ActionButton, CopyButton, Loaded, parts } from '../../../kit/host/client/parts.tsx'
import type { Polled } from '../../../kit/host/client/remote.ts'
import { fromNow, Moment } from '../../../kit/host/client/text.tsx'
import css from './bridge.module.css'
import { call, type Reply } from './host.ts'
import { useText } from './phrases/index.ts'

type Connections = Polled<Reply<'connections'>>

export const loadConnections = () => call('connections')

export function Pairing({ connections, possible }: { connections: Connections; possible: boolean }) {
  const t = useText()
  const pairing = connections.value?.pairing
  const when = pairing && fromNow(new Date(pairing.expires_at), t('locale'))
  return (
    <>
      <p>{when ? t('pairingOpen', { when }) : t('pairingWhy')}</p>
      <div className={parts.row}>
        <output aria-label={t('pairingCode')} className={css.pairingCode} hidden={!pairing}>
          {pairing?.code}
        </output>
        {pairing && <CopyButton text={pairing.code} name={t('pairingCode')} />}
        <ActionButton
          variant={pairing ? 'ghost' : 'primary'}
          disabled={!pairing && !possible}
          action={() => call(pairing ? 'cancelPairing' : 'startPairing')}
          after={connections.refresh}
        >
          {t(pairing ? 'cancel' : 'startPairing')}
        </ActionButton>
      </div>
    </>
  )
}

export function Clients({ connections }: { connections: Connections }) {
  const t = useText()
  return (
    <section className={css.tight} aria-label={t('clients')}>
      <h3>{t('clients')}</h3>
      <Loaded from={connections}>
        {({ clients }) =>
          clients.length === 0 ? (
            <p className={parts.hint}>{t('noClients')}</p>
          ) : (
            <ul className={parts.list}>
              {clients.map((client) => (
                <li key={client.id} className={parts.row}>
                  <div className={parts.grow}>
                    {/* A client chooses its own name, so where it redirects is shown with it. */}
                    <bdi>{client.name}</bdi> <code className={parts.hint}>{client.redirect_uri}</code>
                    <p className={parts.small}>
                      {t('connected')} <Moment at={client.connected_at} />
                      {client.last_used_at && (
                        <>
                          {` · ${t('lastUsed')} `}
                          <Moment at={client.last_used_at} />
                        </>
                      )}
                    </p>
                  </div>
                  <ActionButton
                    aria-label={`${t('revoke')} ${client.name}`}
                    action={() => call('revoke', { id: client.id })}
                    after={connections.refresh}
                  >
                    {t('revoke')}
                  </ActionButton>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </section>
  )
}

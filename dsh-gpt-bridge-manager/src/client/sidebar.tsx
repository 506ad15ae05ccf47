import { Badge, CopyButton, Dot } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import type { SlotProps } from '../../../kit/host/client/shell.tsx'
import { currentUrl } from '../status.ts'
import css from './bridge.module.css'
import { loadStatus } from './host.ts'
import { useText } from './phrases/index.ts'
import { RestartTunnel } from './restart.tsx'
import { canRestart, cause, State, tones } from './states.tsx'

/** The home screen's corner: both states and the Current URL, or a single dot while the sidebar is folded. */
export function Sidebar({ wide = true }: SlotProps) {
  const t = useText()
  const { value: status, refresh } = usePolled(loadStatus, 2000)
  if (!status) return null
  const { bridge, tunnel, previousUrl } = status
  const url = currentUrl(tunnel)
  const troubled = 'problem' in bridge ? bridge : 'problem' in tunnel ? tunnel : undefined

  if (!wide) {
    const summary = [t('title'), bridge.state, tunnel.state, url].filter(Boolean).join(' · ')
    return (
      <section className={css.rail} aria-label={summary} title={summary}>
        <Dot tone={tones[(troubled ?? bridge).state]} />
      </section>
    )
  }
  return (
    <section className={css.corner} aria-label={t('glance')}>
      <header>
        <span>{t('title')}</span>
        {previousUrl && (
          <Badge tone="warn" title={t('seeSettings')}>
            {t('newUrl')}
          </Badge>
        )}
      </header>
      <div className={css.states}>
        <State part="bridge" state={bridge.state} />
        <State part="tunnel" state={tunnel.state} />
      </div>
      {url && <code title={url}>{url}</code>}
      {troubled && <p title={cause(t, troubled.problem)}>{t('seeSettings')}</p>}
      <footer>
        {url && <CopyButton text={url} name={t('currentUrl')} />}
        {canRestart(status) && <RestartTunnel status={status} refresh={refresh} variant="ghost" />}
      </footer>
    </section>
  )
}

import type { ReactNode } from 'react'
import { ActionButton, CopyButton, Notice, parts, Snippet, type Tone } from '../../../kit/host/client/parts.tsx'
import { fromNow, rich } from '../../../kit/host/client/text.tsx'
import type { Problem } from '../problems.ts'
import { currentUrl } from '../status.ts'
import css from './bridge.module.css'
import { call, type PageStatus } from './host.ts'
import { useText, type Text } from './phrases/index.ts'
import { RestartTunnel } from './restart.tsx'
import { cause, State, tones } from './states.tsx'
import { BearerField, TunnelTokenField } from './token-fields.tsx'

export function StatusCard({ status, refresh }: { status: PageStatus; refresh: () => void }) {
  const t = useText()
  const { bridge, tunnel, previousUrl, settings } = status
  const url = currentUrl(tunnel)
  const needsBearer = 'problem' in bridge && bridge.problem.code.startsWith('credential') && settings

  return (
    <div className={parts.card}>
      <div className={parts.row}>
        <div className={`${css.states} ${parts.grow}`} aria-live="polite">
          <State part="bridge" state={bridge.state} />
          <State part="tunnel" state={tunnel.state} />
        </div>
        <RestartTunnel status={status} refresh={refresh} />
      </div>
      <div>
        <p className={parts.small}>{t('currentUrl')}</p>
        <div className={parts.row}>
          <output aria-label={t('currentUrl')} className={`${parts.grow} ${url ? css.currentUrl : parts.hint}`}>
            {url ?? t(tunnel.state === 'STARTING' ? 'urlComing' : 'urlNone')}
          </output>
          {url && <CopyButton text={url} name={t('currentUrl')} />}
        </div>
        {bridge.state === 'READY' && <p className={parts.small}>{rich(whereabouts(t, status, bridge))}</p>}
      </div>

      {needsBearer && (
        <Notice tone="warn" title={cause(t, bridge.problem)}>
          {bridge.problem.code === 'credentialSource' && <p>{t('credentialSource.next')}</p>}
          <BearerField credentialRef={settings.config.credentialRef} />
        </Notice>
      )}
      {'problem' in bridge && !needsBearer && (
        <Trouble tone={tones[bridge.state]} problem={bridge.problem}>
          {!settings && <Snippet text={status.patchFile} name={t('configFile')} />}
        </Trouble>
      )}
      {'problem' in tunnel && (
        <Trouble tone={tones[tunnel.state]} problem={tunnel.problem}>
          {tunnel.problem.code.startsWith('tunnelToken') && !status.owner && <TunnelTokenField />}
          {tunnel.retryAt && <Retry at={tunnel.retryAt} />}
        </Trouble>
      )}
      {url && previousUrl && <UrlChanged url={url} previousUrl={previousUrl} refresh={refresh} />}
    </div>
  )
}

function whereabouts(t: Text, { mode, owner }: PageStatus, { role, port }: { role: string; port: number }): string {
  if (role === 'adopted') return t('adopted', { port, owner: owner ?? t('anotherProcess') })
  return `${t('listening', { port })} ${t(`mode.${mode}`)}`
}

function Trouble({ tone, problem, children }: { tone: Tone; problem: Problem; children: ReactNode }) {
  const t = useText()
  return (
    <Notice tone={tone} title={cause(t, problem)}>
      <p>{rich(t(`${problem.code}.next`, problem.values))}</p>
      {children}
    </Notice>
  )
}

function Retry({ at }: { at: number }) {
  const t = useText()
  return <p className={parts.hint}>{retryText(t, at)}</p>
}

function retryText(t: Text, at: number): string {
  return at > Date.now() ? t('retryAt', { when: fromNow(new Date(at), t('locale')) }) : t('retrying')
}

function UrlChanged({ url, previousUrl, refresh }: { url: string; previousUrl: string; refresh: () => void }) {
  const t = useText()
  return (
    <Notice tone="warn" title={t('urlChanged', { previousUrl })}>
      <p>{t('updateMcp')}</p>
      <Snippet text={`${url}/mcp`} name={t('mcpUrl')} />
      <p>{t('updateGpt')}</p>
      <Snippet text={`${url}/openapi.json`} name={t('schemaUrl')} />
      <div className={parts.row}>
        <ActionButton action={() => call('acknowledgeUrl')} after={refresh}>
          {t('updated')}
        </ActionButton>
      </div>
    </Notice>
  )
}

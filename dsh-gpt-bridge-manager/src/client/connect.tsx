import { useCallback, type ReactNode } from 'react'
import instructions from '../../../custom-gpt/GPT_INSTRUCTIONS.md'
import { Loaded, parts, Snippet } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { Tabs } from '../../../kit/host/client/tabs.tsx'
import { rich } from '../../../kit/host/client/text.tsx'
import { currentUrl } from '../status.ts'
import css from './bridge.module.css'
import { Clients, loadConnections, Pairing } from './clients.tsx'
import { call, type PageStatus } from './host.ts'
import { useText } from './phrases/index.ts'
import { StableRoute, type Setup } from './stable-route.tsx'
import { BearerField } from './token-fields.tsx'

export function Connect({ status }: { status: PageStatus }) {
  const t = useText()
  const connections = usePolled(loadConnections, 1500)
  const { settings } = status
  if (!settings) return <p className={parts.empty}>{t('mendConfig')}</p>
  const setup = { status, settings }
  const url = currentUrl(status.tunnel)
  const noUrl = <p className={parts.hint}>{t('needsUrl')}</p>

  const review = (
    <Step title={t('instructStep')}>
      <Snippet text={instructions} name={t('instructions')} summary="GPT_INSTRUCTIONS.md" />
    </Step>
  )
  const connector = (host: 'chatgpt' | 'claude') => (
    <ol className={css.steps}>
      <StableStep {...setup} />
      <Step title={t('pairStep')}>
        <Pairing connections={connections} possible={status.bridge.state === 'READY'} />
      </Step>
      <Step title={t('connectorStep')}>
        <p>{t(`${host}Connector`)}</p>
        {url ? <Snippet text={`${url}/mcp`} name={t('mcpUrl')} /> : noUrl}
      </Step>
      {review}
    </ol>
  )
  const customGpt = (
    <ol className={css.steps}>
      <Step title={t('schemaStep')}>
        <p>{t('schemaHow')}</p>
        {url ? <Schema url={url} /> : noUrl}
      </Step>
      <Step title={t('authStep')}>
        <p>{t('authHow')}</p>
      </Step>
      {review}
    </ol>
  )

  return (
    <>
      <Tabs
        label={t('reviewer')}
        look="pills"
        tabs={[
          { label: 'ChatGPT', content: connector('chatgpt') },
          { label: 'Claude', content: connector('claude') },
          { label: 'Custom GPT', content: customGpt },
          { label: t('commandLine'), content: <CommandLine port={settings.config.port} /> },
        ]}
      />
      <Clients connections={connections} />
      {status.bridge.state !== 'BLOCKED_NO_CREDENTIAL' && (
        <details>
          <summary className={parts.hint}>{t('changeToken')}</summary>
          <div className={parts.stack}>
            <p>{t('changeTokenEffect')}</p>
            <BearerField credentialRef={settings.config.credentialRef} />
          </div>
        </details>
      )}
    </>
  )
}

function Step({ title, children }: { title: string; children: ReactNode }) {
  return (
    <li>
      <h3>{title}</h3>
      {children}
    </li>
  )
}

function StableStep(setup: Setup) {
  const t = useText()
  const { mode } = setup.status
  const stable = mode === 'named' || mode === 'external'
  return (
    <Step title={t('stableStep')}>
      <p>{t(stable ? 'stableAlready' : 'stableWhy')}</p>
      <details>
        <summary className={css.more}>{t(stable ? 'otherRoutes' : 'chooseRoute')}</summary>
        <StableRoute {...setup} />
      </details>
    </Step>
  )
}

function Schema({ url }: { url: string }) {
  const t = useText()
  const schema = usePolled(
    useCallback(() => call('schema', { url }), [url]),
    60_000,
  )
  return (
    <>
      <Snippet text={`${url}/openapi.json`} name={t('schemaUrl')} />
      <Loaded from={schema}>
        {(text) => <Snippet text={text} name={t('schema')} summary="ACTION_OPENAPI.yaml" />}
      </Loaded>
    </>
  )
}

function CommandLine({ port }: { port: number }) {
  const t = useText()
  const local = `http://127.0.0.1:${port}`
  const header = '"Authorization: Bearer $DSH_GPT_BRIDGE_TOKEN"'
  const commands = {
    'Claude Code': `claude mcp add --transport http dsh ${local}/mcp --header ${header}`,
    Codex: `codex mcp add dsh --url ${local}/mcp --bearer-token-env-var DSH_GPT_BRIDGE_TOKEN`,
    curl: `curl -H ${header} ${local}/v1/agents`,
  }
  return (
    <>
      <p>{rich(t('commandLineHow'))}</p>
      {Object.entries(commands).map(([name, text]) => (
        <div key={name} className={css.tight}>
          <h3>{name}</h3>
          <Snippet text={text} name={name} />
        </div>
      ))}
    </>
  )
}

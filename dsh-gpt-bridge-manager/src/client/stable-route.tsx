import { useState } from 'react'
import { parts, Snippet } from '../../../kit/host/client/parts.tsx'
import { Input } from '../../../kit/host/client/primitives.tsx'
import { Tabs } from '../../../kit/host/client/tabs.tsx'
import { rich } from '../../../kit/host/client/text.tsx'
import { configSnippet } from './config-snippet.ts'
import type { PageStatus } from './host.ts'
import { useText } from './phrases/index.ts'
import { TunnelTokenField } from './token-fields.tsx'

export interface Setup {
  status: PageStatus
  settings: NonNullable<PageStatus['settings']>
}

/** The ways to a URL that outlasts a restart. */
export function StableRoute(setup: Setup) {
  const t = useText()
  const { port } = setup.settings.config
  const command = (text: string) => <Snippet text={text} name={t('command')} />
  const tailscale = (
    <>
      <p>{t('route.tailscale')}</p>
      {command(`tailscale funnel --bg ${port}`)}
      <ConfigChange {...setup} tunnel="external" example="https://your-machine.your-tailnet.ts.net" />
    </>
  )
  const ngrok = (
    <>
      <p>{t('route.ngrok')}</p>
      {command(`ngrok http 127.0.0.1:${port} --inspect=false --url https://your-name.ngrok-free.dev`)}
      <ConfigChange {...setup} tunnel="external" example="https://your-name.ngrok-free.dev" />
    </>
  )
  const named = (
    <>
      <p>{rich(t('route.named', { port }))}</p>
      <TunnelTokenField />
      <ConfigChange {...setup} tunnel="named" example="https://bridge.example.com" />
    </>
  )
  const openai = (
    <>
      <p>{rich(t('route.openai'))}</p>
      {command(
        `MCP_SERVER_URL=http://127.0.0.1:${port}/mcp BRIDGE_AUTH="Bearer $DSH_GPT_BRIDGE_TOKEN" \\\n` +
          '  tunnel-client run --mcp.extra-headers "Authorization: env:BRIDGE_AUTH"',
      )}
      <ConfigChange {...setup} tunnel="off" />
    </>
  )
  const serve = (
    <>
      <p>{rich(t('route.serve'))}</p>
      {command(`dsh plugin --profile ${setup.status.profile} exec dsh-gpt-bridge serve --port ${port} --tunnel quick`)}
    </>
  )
  const tabs = [
    { label: 'Tailscale', content: tailscale },
    { label: 'ngrok', content: ngrok },
    { label: 'Cloudflare', content: named },
    { label: 'OpenAI', content: openai },
    { label: t('noAccount'), content: serve },
  ]
  return <Tabs label={t('stableStep')} look="pills" tabs={tabs} />
}

/** `example` stands in for `publicUrl` until one is typed; a route without it has no URL. */
function ConfigChange({ status, settings, tunnel, example }: Setup & { tunnel: string; example?: string }) {
  const t = useText()
  const [typed, setTyped] = useState('')
  const route = example ? { tunnel, publicUrl: typed.trim() || example } : { tunnel }
  return (
    <>
      {example && (
        <label className={parts.row}>
          {t('publicUrl')}
          <Input
            className={parts.grow}
            placeholder={example}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
      )}
      <p>{rich(t('replaceRow', { file: status.patchFile }))}</p>
      <Snippet text={configSnippet(settings.row, route)} name={t('config')} />
    </>
  )
}

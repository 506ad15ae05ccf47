import { explain, type Problem } from './problems.ts'

export type TunnelMode = 'quick' | 'named' | 'external' | 'off'

export type BridgeState =
  | { state: 'READY'; role: 'owned' | 'adopted'; port: number }
  | { state: 'BLOCKED_NO_CREDENTIAL' | 'BLOCKED_PORT_CONFLICT' | 'FAILED'; problem: Problem }

export type TunnelState =
  | { state: 'OFF' | 'STARTING' }
  | { state: 'ONLINE'; url: string }
  /** `url` is kept while the same cloudflared may still get its connection back. */
  | { state: 'RECONNECTING'; problem: Problem; url?: string; retryAt?: number }
  | { state: 'FAILED'; problem: Problem; retryAt?: number }

export interface Status {
  bridge: BridgeState
  tunnel: TunnelState
  /** The mode of the process that holds the port, which may not be this one. */
  mode: TunnelMode
  /** Who holds the port and runs the tunnel, when this process only adopted them. */
  owner?: string
  /** The URL that reviewers were last given, while the Current URL is another. */
  previousUrl?: string
}

export function currentUrl(tunnel: TunnelState): string | undefined {
  return 'url' in tunnel ? tunnel.url : undefined
}

/** The status as plain lines. The first stands alone, since DSH folds a command's result to it. */
export function describe({ bridge, tunnel, mode, owner, previousUrl }: Status): string {
  const url = currentUrl(tunnel)
  const lines = [`Bridge ${bridge.state} · Tunnel ${tunnel.state} · Current URL: ${url ?? 'none'}`]
  if (bridge.state === 'READY') {
    lines.push(
      `Local URL: http://127.0.0.1:${bridge.port} (${bridge.role}${owner ? ` from ${owner}` : ''}; tunnel: ${mode})`,
    )
  }
  for (const part of [bridge, tunnel]) {
    if (!('problem' in part)) continue
    const { cause, next } = explain(part.problem)
    lines.push(`Cause: ${cause}`, `Next: ${next}`)
  }
  if (url && previousUrl) {
    lines.push(
      `The URL changed; it was ${previousUrl}. Update:`,
      `  ChatGPT and Claude: remove the connector, add ${url}/mcp and pair again`,
      `  Custom GPT: import ${url}/openapi.json in its Action again`,
    )
  }
  return lines.join('\n')
}

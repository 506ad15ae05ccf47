import { Dot, type Tone } from '../../../kit/host/client/parts.tsx'
import type { Problem } from '../problems.ts'
import type { BridgeState, TunnelState } from '../status.ts'
import css from './bridge.module.css'
import type { PageStatus } from './host.ts'
import { useText, type Text } from './phrases/index.ts'

export const tones: Record<(BridgeState | TunnelState)['state'], Tone> = {
  READY: 'good',
  ONLINE: 'good',
  OFF: 'quiet',
  STARTING: 'warn',
  RECONNECTING: 'warn',
  BLOCKED_NO_CREDENTIAL: 'warn',
  BLOCKED_PORT_CONFLICT: 'bad',
  FAILED: 'bad',
}

/** States keep their names in every language: they are what `/bridge`, the terminal and the docs say. */
export function State({ part, state }: { part: 'bridge' | 'tunnel'; state: keyof typeof tones }) {
  const t = useText()
  return (
    <span className={css.state}>
      <Dot tone={tones[state]} />
      {t(part)} <strong>{state}</strong>
    </span>
  )
}

export function cause(t: Text, { code, values }: Problem): string {
  return t(`${code}.cause`, values)
}

export function canRestart({ bridge, tunnel, mode, owner }: PageStatus): boolean {
  const adopted = owner !== undefined || (bridge.state === 'READY' && bridge.role === 'adopted')
  return !adopted && tunnel.state !== 'OFF' && (mode === 'quick' || mode === 'named')
}

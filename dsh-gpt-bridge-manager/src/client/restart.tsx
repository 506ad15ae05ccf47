import { ActionButton } from '../../../kit/host/client/parts.tsx'
import type { ButtonProps } from '../../../kit/host/client/primitives.tsx'
import { call, type PageStatus } from './host.ts'
import { useText } from './phrases/index.ts'
import { canRestart, cause } from './states.tsx'

export function RestartTunnel({
  status,
  refresh,
  ...props
}: ButtonProps & { status: PageStatus; refresh: () => void }) {
  const t = useText()
  async function restart() {
    const { refusal } = await call('restartTunnel')
    if (refusal) throw new Error(cause(t, refusal))
  }
  const warning = status.mode === 'quick' ? t('restartWarning') : undefined
  return (
    <ActionButton {...props} action={restart} after={refresh} disabled={!canRestart(status)} title={warning}>
      {t('restart')}
    </ActionButton>
  )
}

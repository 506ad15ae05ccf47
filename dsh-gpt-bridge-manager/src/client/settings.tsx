import { Loaded, Page } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { Tabs } from '../../../kit/host/client/tabs.tsx'
import { AccessLog } from './access-log.tsx'
import { Connect } from './connect.tsx'
import { loadStatus } from './host.ts'
import { useText } from './phrases/index.ts'
import { Sessions } from './sessions.tsx'
import { Sharing } from './sharing.tsx'
import { StatusCard } from './status-card.tsx'

export function Settings() {
  const t = useText()
  const polled = usePolled(loadStatus, 1000)
  return (
    <Page title={t('title')} intro={t('intro')}>
      <Loaded from={polled}>
        {(status) => (
          <>
            <StatusCard status={status} refresh={polled.refresh} />
            {status.loaded && (
              <Tabs
                label={t('title')}
                tabs={[
                  { label: t('connect'), content: <Connect status={status} /> },
                  { label: t('sessions'), content: <Sessions /> },
                  { label: t('sharing'), content: <Sharing status={status} /> },
                  { label: t('accessLog'), content: <AccessLog /> },
                ]}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}

import { useState } from 'react'
import type { ProfileRules } from '#addon'
import {
  ActionButton,
  Badge,
  Button,
  Failure,
  Loaded,
  Notice,
  parts,
  Snippet,
} from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { rich } from '../../../kit/host/client/text.tsx'
import css from './bridge.module.css'
import { call, loadOverview, type PageStatus } from './host.ts'
import { useText } from './phrases/index.ts'

export function Sharing({ status: { profile, patchFile } }: { status: PageStatus }) {
  const t = useText()
  const overview = usePolled(loadOverview, 15_000)
  return (
    <Loaded from={overview}>
      {({ rules, bytes }) => (
        <>
          <p className={parts.hint}>{rich(t('strictest', { file: patchFile }))}</p>
          {rules.map((each) => (
            <Rules key={each.profile} rules={each} own={each.profile === profile} refresh={overview.refresh} />
          ))}
          <div className={css.tight}>
            <h3>
              {t('diskUse')} · {size(bytes)}
            </h3>
            <p className={parts.hint}>{t('diskAdvice')}</p>
            <Snippet
              text={`dsh plugin --profile ${profile} exec dsh-gpt-bridge prune --older-than 30d`}
              name={t('command')}
            />
          </div>
        </>
      )}
    </Loaded>
  )
}

function Rules({ rules, own, refresh }: { rules: ProfileRules; own: boolean; refresh: () => void }) {
  const t = useText()
  const [asking, setAsking] = useState(false)
  const { profile: name, problem, patterns, auto_seal: autoSeal, shares_nothing: sharesNothing } = rules
  return (
    <section className={parts.card} aria-label={t('profile', { name })}>
      <div className={parts.row}>
        <h3 className={parts.grow}>{t('profile', { name })}</h3>
        {own ? (
          <Badge>{t('thisProfile')}</Badge>
        ) : (
          <Button variant="ghost" onClick={() => setAsking(!asking)}>
            {t(asking ? 'cancel' : 'forget')}
          </Button>
        )}
      </div>
      {asking && (
        <Notice tone="warn" title={t('forgetWarning')}>
          <div className={parts.row}>
            <ActionButton action={() => call('forgetRules', { name })} after={refresh}>
              {t('forgetNow')}
            </ActionButton>
          </div>
        </Notice>
      )}
      <Failure message={problem ?? undefined} />
      {!problem && (sharesNothing || patterns.length === 0) && <p>{t(sharesNothing ? 'noFolders' : 'allFolders')}</p>}
      {patterns.map(({ kind, pattern, matches, problem: fault }, index) => (
        <div key={index} className={parts.row}>
          <span className={parts.hint}>{t(kind === 'workspaces' ? 'only' : 'never')}</span>
          <code className={parts.grow}>{pattern}</code>
          {matches > 0 ? (
            <Badge>{t('matchCount', { count: matches })}</Badge>
          ) : (
            <Badge tone="warn">{t('matchesNothing')}</Badge>
          )}
          <Failure message={fault ?? undefined} />
        </div>
      ))}
      {!autoSeal && <p>{rich(t('manualSeal'))}</p>}
    </section>
  )
}

function size(bytes: number): string {
  const [unit, scale] = bytes >= 1e9 ? ['GB', 1e9] : bytes >= 1e6 ? ['MB', 1e6] : ['kB', 1e3]
  return `${(bytes / scale).toFixed(1)} ${unit}`
}

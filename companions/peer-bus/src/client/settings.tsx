import { ActionButton, Badge, Loaded, Notice, Page, parts, type Tone } from '../../../../kit/host/client/parts.tsx'
import { remote, usePolled } from '../../../../kit/host/client/remote.ts'
import { Moment, rich } from '../../../../kit/host/client/text.tsx'
import type { Fate, GrantRow, Overview, RuleRow, Traffic } from '../../index.js'
import type { PageMethods } from '../host/controls.ts'
import { useText } from './phrases.ts'
import css from './settings.module.css'

type Titles = Overview['titles']

const call = remote<PageMethods>('peer-bus')
const loadOverview = () => call('overview')

const tones: Record<Fate, Tone> = {
  queued: 'quiet',
  claimed: 'good',
  received: 'good',
  discarded: 'warn',
  unknown: 'bad',
}

export function Settings() {
  const t = useText()
  const polled = usePolled(loadOverview, 2000)
  return (
    <Page title={t('title')} intro={t('intro')}>
      <Loaded from={polled}>
        {({ problems, grants, rules, traffic, titles, peers }) => (
          <>
            {problems.map((problem) => (
              <Notice key={problem} tone="bad" title={problem} />
            ))}
            <section className={parts.card} aria-label={t('permissions')}>
              <h3>{t('permissions')}</h3>
              {grants.length + rules.length === 0 ? (
                <p className={parts.empty}>{t('nobody')}</p>
              ) : (
                <ul className={parts.list}>
                  {grants.map((grant) => (
                    <Grant key={`${grant.from} ${grant.to}`} grant={grant} titles={titles} refresh={polled.refresh} />
                  ))}
                  {rules.map((rule, index) => (
                    <Rule key={index} rule={rule} />
                  ))}
                </ul>
              )}
              <p className={parts.hint}>{rich(t('howToAllow'))}</p>
            </section>
            <section className={parts.card} aria-label={t('traffic')}>
              <h3>{t('traffic')}</h3>
              <p className={parts.hint}>{peers === null ? t('alone') : t('peers', { count: peers })}</p>
              {traffic.length === 0 ? (
                <p className={parts.empty}>{t('noTraffic')}</p>
              ) : (
                <ul className={parts.list}>
                  {traffic.map((row, index) => (
                    <Letter key={index} row={row} titles={titles} />
                  ))}
                </ul>
              )}
            </section>
          </>
        )}
      </Loaded>
    </Page>
  )
}

/** Titles need not be unique, so the start of the id stands beside one. */
function Name({ id, title }: { id: string; title?: string }) {
  if (!title) return <code>{id}</code>
  return (
    <span title={id}>
      <bdi>{title}</bdi> <code className={parts.small}>{id.replace(/^session-/, '').slice(0, 8)}</code>
    </span>
  )
}

function Pair({ from, to, titles = {} }: { from: string; to: string; titles?: Titles }) {
  const t = useText()
  return (
    <p>
      <Name id={from} title={titles[from]} />
      <span className={css.arrow} aria-hidden>
        →
      </span>
      <span className={css.spoken}> {t('to')} </span>
      <Name id={to} title={titles[to]} />
    </p>
  )
}

function Grant({ grant, titles, refresh }: { grant: GrantRow; titles: Titles; refresh: () => void }) {
  const t = useText()
  const { from, to, at, ruled } = grant
  const label = t('revokeNamed', { from: titles[from] ?? from, to: titles[to] ?? to })
  return (
    <li className={parts.row}>
      <div className={parts.grow}>
        <Pair from={from} to={to} titles={titles} />
        <p className={parts.small}>
          {t('granted')} <Moment at={at} />
          {ruled && ` · ${t('alsoRuled')}`}
        </p>
      </div>
      <ActionButton aria-label={label} action={() => call('revoke', { from, to })} after={refresh}>
        {t('revoke')}
      </ActionButton>
    </li>
  )
}

function Rule({ rule }: { rule: RuleRow }) {
  const t = useText()
  return (
    <li className={parts.row}>
      <div className={parts.grow}>
        {rule.kind === 'ids' ? (
          <Pair from={rule.from} to={rule.to} />
        ) : (
          <>
            <p>{rule.cwd ? t('oneWorkspace', { cwd: rule.cwd }) : t('anyWorkspace')}</p>
            <p className={parts.small}>{t(rule.subagents ? 'withSubagents' : 'withoutSubagents')}</p>
          </>
        )}
      </div>
      <Badge title={t('ruleHint')}>{t('rule')}</Badge>
    </li>
  )
}

function Letter({ row, titles }: { row: Traffic; titles: Titles }) {
  const t = useText()
  const { at, from, to, kind, preview, fate, refused, reason } = row
  return (
    <li className={css.letter}>
      <div className={parts.grow}>
        <Pair from={from} to={to} titles={titles} />
        <p className={css.preview} dir="auto">
          {preview}
        </p>
        <p className={parts.small}>
          {t(`kind.${kind}`)} · <Moment at={at} />
          {(refused ?? reason) && ` · ${refused ?? reason}`}
        </p>
      </div>
      <Badge tone={tones[fate]}>{t(`fate.${fate}`)}</Badge>
    </li>
  )
}

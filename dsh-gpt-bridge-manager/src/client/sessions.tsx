import { useCallback, useState } from 'react'
import type { Agent } from '#addon'
import { ActionButton, Badge, Button, Loaded, parts } from '../../../kit/host/client/parts.tsx'
import { Input } from '../../../kit/host/client/primitives.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { Moment, rich } from '../../../kit/host/client/text.tsx'
import css from './evidence.module.css'
import { call, loadOverview } from './host.ts'
import { useText } from './phrases/index.ts'
import { Preview } from './preview.tsx'

const pageLength = 15

/** The list that a reviewer gets from recentAgents, and under it what the owner has hidden from it. */
export function Sessions() {
  const t = useText()
  const [query, setQuery] = useState('')
  const [cursors, setCursors] = useState<string[]>([])
  const cursor = cursors.at(-1)
  const load = useCallback(() => call('agents', { limit: pageLength, query, cursor }), [query, cursor])
  const page = usePolled(load, 3000)
  const overview = usePolled(loadOverview, 15_000)
  const hidden = overview.value?.hidden ?? []

  function refresh() {
    page.refresh()
    overview.refresh()
  }
  function search(text: string) {
    setQuery(text)
    setCursors([])
  }

  return (
    <>
      <Input
        type="search"
        aria-label={t('filter')}
        placeholder={t('filter')}
        value={query}
        onChange={({ target }) => search(target.value)}
      />
      <Loaded from={page}>
        {({ agents, next_cursor: next }) => (
          <>
            {agents.length === 0 && <p className={parts.empty}>{t(query ? 'noMatch' : 'noSessions')}</p>}
            <ul className={parts.list} aria-label={t('sharedSessions')}>
              {agents.map((agent) => (
                <Session key={agent.session_id} agent={agent} refresh={refresh} />
              ))}
            </ul>
            {(cursor ?? next) && (
              <div className={parts.row}>
                <Button disabled={!cursor} onClick={() => setCursors(cursors.slice(0, -1))}>
                  {t('newer')}
                </Button>
                <Button disabled={!next} onClick={() => next && setCursors([...cursors, next])}>
                  {t('older')}
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
      {hidden.length > 0 && (
        <section aria-label={t('hiddenSessions')}>
          <h3>{t('hiddenSessions')}</h3>
          <p className={parts.hint}>{rich(t('hiddenMeans'))}</p>
          <ul className={parts.list}>
            {hidden.map(({ session_id: id, title }) => (
              <li key={id} className={parts.row}>
                <span className={parts.grow}>{title ?? id}</span>
                <ActionButton
                  aria-label={`${t('show')} ${title ?? id}`}
                  action={() => call('show', { id })}
                  after={refresh}
                >
                  {t('show')}
                </ActionButton>
              </li>
            ))}
          </ul>
        </section>
      )}
    </>
  )
}

function Session({ agent, refresh }: { agent: Agent; refresh: () => void }) {
  const t = useText()
  const [open, setOpen] = useState(false)
  const { session_id: id, title = id, cwd, updated_at: updated, running, has_run: hasRun } = agent
  return (
    <li className={parts.stack}>
      <div className={parts.row}>
        <div className={parts.grow}>
          <p className={css.name}>{title}</p>
          <p className={parts.small} title={cwd ?? undefined}>
            {cwd?.split(/[/\\]/).findLast(Boolean)} · <Moment at={updated} />
          </p>
        </div>
        {running && <Badge tone="good">{t('running')}</Badge>}
        {!hasRun && <Badge>{t('metadataOnly')}</Badge>}
        <Button aria-label={`${t('preview')} ${title}`} aria-expanded={open} onClick={() => setOpen(!open)}>
          {t('preview')}
        </Button>
        <ActionButton
          variant="ghost"
          aria-label={`${t('hide')} ${title}`}
          action={() => call('hide', { id })}
          after={refresh}
        >
          {t('hide')}
        </ActionButton>
      </div>
      {open && <Preview id={id} />}
    </li>
  )
}

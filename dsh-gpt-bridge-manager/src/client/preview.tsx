/** A session as getAgentBundle gives it to a reviewer. What an agent wrote is only ever set as text. */
import { useCallback, type ReactNode } from 'react'
import type { Bundle, CheckedFact, CommandRow } from '#addon'
import { Badge, Loaded, parts, type Tone } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import { rich } from '../../../kit/host/client/text.tsx'
import { Artifact, Fold, Listing } from './artifact.tsx'
import css from './evidence.module.css'
import { call } from './host.ts'
import { useText } from './phrases/index.ts'

const checkTones: Record<CheckedFact['check'], Tone> = {
  matches: 'good',
  contradicted: 'bad',
  stale: 'warn',
  masked: 'warn',
  not_run: 'warn',
  unknown: 'quiet',
  uncited: 'quiet',
}

export function Preview({ id }: { id: string }) {
  const t = useText()
  const load = useCallback(() => call('bundle', { session_id: id }), [id])
  return (
    <Loaded from={usePolled(load, 3000)}>
      {(bundle) => (
        <section className={parts.card} aria-label={t('reviewerSees')}>
          {bundle.run ? <Evidence id={id} bundle={bundle} /> : <p className={parts.hint}>{rich(t('noRun'))}</p>}
          <div className={css.folds}>
            {bundle.run && <Details id={id} bundle={bundle} />}
            <Fold summary={t('rawReply')}>
              <Listing>{JSON.stringify(bundle, null, 2)}</Listing>
            </Fold>
          </div>
        </section>
      )}
    </Loaded>
  )
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className={css.part}>
      <h4>{title}</h4>
      {children}
    </div>
  )
}

function Evidence({ id, bundle }: { id: string; bundle: Bundle }) {
  const t = useText()
  const { facts, findings, changes, artifacts, run, cut } = bundle
  const diff = artifacts.find(({ path }) => path === 'changes.diff')
  return (
    <>
      {run?.in_progress && <p className={parts.hint}>{t('inProgress')}</p>}
      {facts.length === 0 ? (
        <p className={parts.hint}>{t('noClaims')}</p>
      ) : (
        <table className={css.claims}>
          <thead>
            <tr>
              <th>{t('agentClaims')}</th>
              <th>{t('hostSaw')}</th>
            </tr>
          </thead>
          <tbody>
            {facts.map((fact, index) => (
              <Claim key={index} fact={fact} />
            ))}
          </tbody>
        </table>
      )}
      {findings.length > 0 && (
        <Part title={t('findings')}>
          {findings.map(({ kind, message, command, paths }, index) => (
            <p key={index}>
              <Badge tone="warn">{kind}</Badge> {message}{' '}
              <code className={parts.hint}>{command ?? paths?.join(', ')}</code>
            </p>
          ))}
        </Part>
      )}
      {changes.length > 0 && (
        <Part title={t('changes')}>
          {changes.map(({ path, added, removed, withheld }) => (
            <p key={path} className={parts.row}>
              <code className={parts.grow}>{path}</code>
              {withheld ? (
                <Badge title={withheld}>{t('withheld')}</Badge>
              ) : (
                <code className={parts.hint}>{`+${added} −${removed}`}</code>
              )}
            </p>
          ))}
          <Artifact key={diff?.sha256} id={id} path="changes.diff" />
        </Part>
      )}
      {cut && cut.length > 0 && <p className={parts.hint}>{t('cut')}</p>}
    </>
  )
}

function Claim({ fact }: { fact: CheckedFact }) {
  const t = useText()
  const { claim, status_by_author: status, cited_command: cited, check, reason, ran, changed_since: changed } = fact
  return (
    <tr>
      <td>
        <p>{claim}</p>
        <p className={parts.small}>
          {status} <code>{cited}</code>
        </p>
      </td>
      <td>
        <p>
          <Badge tone={checkTones[check]} title={reason}>
            {check}
          </Badge>{' '}
          {t(`check.${check}`)}
        </p>
        {ran && (
          <p className={parts.small} title={ran.cwd}>
            <code>{ran.command}</code>{' '}
            {typeof ran.exit_code === 'number' && `→ ${t('exitCode', { code: ran.exit_code })}`}
          </p>
        )}
        {changed && <p className={parts.small}>{t('changedSince', { paths: changed.join(', ') })}</p>}
      </td>
    </tr>
  )
}

function Details({ id, bundle: { task, report, commands, artifacts } }: { id: string; bundle: Bundle }) {
  const t = useText()
  return (
    <>
      <Fold summary={t('taskAndReport')}>
        {task && <Listing>{task}</Listing>}
        {report && <Listing>{report}</Listing>}
      </Fold>
      <Fold summary={t('commands', { count: commands.length })}>
        {commands.map((command) => (
          <Command key={command.id} command={command} />
        ))}
      </Fold>
      <Fold summary={t('artifacts', { count: artifacts.length })}>
        {artifacts.map(({ path, sha256 }) => (
          <Fold key={path} summary={<code>{path}</code>}>
            <Artifact key={sha256} id={id} path={path} />
          </Fold>
        ))}
      </Fold>
    </>
  )
}

function Command({ command: { command, exit_code: code, status, output_tail: tail } }: { command: CommandRow }) {
  const t = useText()
  const outcome = (
    <Badge tone={code === 0 ? 'good' : 'bad'}>
      {status === 'exited' ? t('exitCode', { code: code ?? '' }) : status}
    </Badge>
  )
  return (
    <Fold
      summary={
        <>
          {outcome} <code>{command}</code>
        </>
      }
    >
      <Listing>{tail}</Listing>
    </Fold>
  )
}

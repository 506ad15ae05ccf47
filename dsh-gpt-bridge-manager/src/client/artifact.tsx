import { useCallback, useState, type ReactNode } from 'react'
import { Button, Loaded, parts } from '../../../kit/host/client/parts.tsx'
import { usePolled } from '../../../kit/host/client/remote.ts'
import css from './evidence.module.css'
import { call } from './host.ts'
import { useText } from './phrases/index.ts'

/** Mounts its content only while open, so that nothing is fetched unasked. */
export function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false)
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div className={css.folded}>{children}</div>}
    </details>
  )
}

export function Listing({ children }: { children: ReactNode }) {
  return <pre className={css.listing}>{children}</pre>
}

/** One page of readArtifact, and the next on request. */
export function Artifact({ id, path, offset }: { id: string; path: string; offset?: number }) {
  const t = useText()
  const [more, setMore] = useState(false)
  const load = useCallback(() => call('artifact', { session_id: id, path, offset }), [id, path, offset])
  return (
    <Loaded from={usePolled(load, 60_000)}>
      {({ text, note, next_offset: next }) => (
        <>
          {text && <Listing>{path.endsWith('.diff') ? <Diff text={text} /> : text}</Listing>}
          {note && <p className={parts.hint}>{note}</p>}
          {next &&
            (more ? (
              <Artifact id={id} path={path} offset={next} />
            ) : (
              <Button onClick={() => setMore(true)}>{t('more')}</Button>
            ))}
        </>
      )}
    </Loaded>
  )
}

function Diff({ text }: { text: string }) {
  return text.split(/(?<=\n)/).map((line, index) => (
    <span key={index} className={lineStyle(line)}>
      {line}
    </span>
  ))
}

function lineStyle(line: string): string | undefined {
  if (/^(?:diff |@@ |--- (?:"?a|\/dev)\/|\+\+\+ (?:"?b|\/dev)\/)/.test(line)) return css.heading
  return { '+': css.added, '-': css.removed }[line.charAt(0)]
}

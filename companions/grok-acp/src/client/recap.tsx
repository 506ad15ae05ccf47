/** DSH folds a finished turn's tools away. This keeps an engine's edits and failures in view below its answer. */
import { useMemo, type ComponentType } from 'react'
import { Badge, type Tone } from '../../../../kit/host/client/parts.tsx'
import { primitive } from '../../../../kit/host/client/primitives.tsx'
import type { FileDiff } from '../../index.d.ts'
import css from './engines.module.css'
import { useEngine, type SessionProps } from './host.ts'
import { useText } from './phrases.ts'

const DiffBlock = primitive<ComponentType<{ diffs: FileDiff[]; labels: object }>>('DiffBlock')

/** A finished call, as DSH's chat holds it. */
interface Call {
  callId: string
  call?: { argsRaw: string } | null
  content?: { text?: string }[]
  isError?: boolean
  error?: { code?: string }
  meta?: { diffs?: FileDiff[]; exitCode?: number | null }
}

interface Chat {
  locations: { getTurn(turn: number): string[] }
  nodes: { get(key: string): { kind: string; data: { root: Call } } | undefined }
}

interface Props extends SessionProps {
  turn: { turn: number }
  useChat<T>(pick: (chat: Chat) => T): T
  useSessions<T>(pick: (sessions: { byId: Record<string, { cwd?: string }> }) => T): T
}

export function Recap(props: Props) {
  return useEngine(props) ? <Calls {...props} /> : null
}

function Calls({ sessionId, turn: { turn }, useChat, useSessions }: Props) {
  const t = useText()
  const cwd = useSessions(({ byId }) => byId[sessionId]?.cwd)
  const keys = useChat((chat) => chat.locations.getTurn(turn))
  const nodes = useChat((chat) => chat.nodes)
  const calls = useMemo(
    () => keys.map((key) => nodes.get(key)).flatMap((node) => (node?.kind === 'tool-call' ? node.data.root : [])),
    [keys, nodes],
  )
  const notable = calls.filter((call) => verdictOf(call))
  if (notable.length === 0) return null
  return (
    <ul className={css.recap} aria-label={t('recap')}>
      {notable.map((call) => (
        <Row key={call.callId} call={call} cwd={cwd} />
      ))}
    </ul>
  )
}

const textOf = ({ content = [] }: Call) => content.map(({ text }) => text).join('')

const TONES = { edited: 'good', refused: 'warn', exited: 'bad', failed: 'bad' } satisfies Record<string, Tone>

function verdictOf(call: Call): keyof typeof TONES | undefined {
  if (call.error?.code?.startsWith('ABORTED')) return undefined
  if (call.isError) return textOf(call).startsWith('Error: Not allowed:') ? 'refused' : 'failed'
  if (call.meta?.exitCode) return 'exited'
  if (textOf(call).endsWith('[exit code: null]')) return 'failed'
  return call.meta?.diffs?.length ? 'edited' : undefined
}

function below(cwd: string | undefined, path: string): string {
  return cwd && path.startsWith(cwd) && /[/\\]/.test(path.charAt(cwd.length)) ? path.slice(cwd.length + 1) : path
}

function Row({ call, cwd }: { call: Call; cwd?: string }) {
  const t = useText()
  const verdict = verdictOf(call) ?? 'failed'
  const exitCode = call.meta?.exitCode
  const diffs = call.meta?.diffs?.map((diff) => ({ ...diff, path: below(cwd, diff.path) })) ?? []
  const { command, file_path: file, pattern, url, description } = JSON.parse(call.call?.argsRaw ?? '{}')
  const files = [...new Set<string>([file && below(cwd, file), ...diffs.map(({ path }) => path)].filter(Boolean))]
  const subject = files.join(', ') || (command ?? pattern ?? url ?? description)
  const expand = (count: number) => t('expand', { count })
  const labels = {
    codeLabel: t('diff'),
    wrapLabel: t('wrap'),
    unwrapLabel: t('unwrap'),
    copy: t('copy'),
    copied: t('copied'),
    collapse: t('collapse'),
    collapseAria: t('collapse'),
    expand,
    expandAria: expand,
  }
  return (
    <li>
      <details>
        <summary>
          <Badge tone={TONES[verdict]}>{t(verdict, { code: exitCode ?? '' })}</Badge>
          <code title={subject}>{subject}</code>
        </summary>
        {verdict === 'edited' && DiffBlock ? <DiffBlock diffs={diffs} labels={labels} /> : <pre>{textOf(call)}</pre>}
      </details>
    </li>
  )
}

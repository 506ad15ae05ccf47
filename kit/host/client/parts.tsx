/** The pieces that our Settings pages are made of, in DSH's look. */
import { useEffect, useState, type ReactNode } from 'react'
import { messageOf } from '../errors.ts'
import css from './parts.module.css'
import { HostButton, writeClipboard, type ButtonProps } from './primitives.tsx'
import { HostSilent, useAction, type Polled } from './remote.ts'
import { rich, useText } from './text.tsx'

export { css as parts }

export type Tone = 'good' | 'warn' | 'bad' | 'quiet'

const copiedForMs = 1600

export function Page({ title, intro, children }: { title: string; intro: string; children: ReactNode }) {
  return (
    <section className={css.page} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <p className={css.hint}>{intro}</p>
      </header>
      {children}
    </section>
  )
}

export function Button(props: ButtonProps) {
  return <HostButton variant="outline" size="sm" {...props} />
}

/** While busy it ignores clicks and is not `disabled`, which would drop the keyboard's focus. */
export function ActionButton(props: ButtonProps & { action: () => Promise<unknown>; after?: () => void }) {
  const { action, after, ...rest } = props
  const { busy, error, run } = useAction(after)
  return (
    <>
      <Button {...rest} aria-busy={busy} onClick={() => run(action)} />
      <Failure message={error} />
    </>
  )
}

export function Failure({ message }: { message: string | undefined }) {
  if (!message) return null
  return (
    <p role="alert" className={css.error}>
      {rich(message)}
    </p>
  )
}

/** Shows a polled value, or why there is none. */
export function Loaded<Value>({ from, children }: { from: Polled<Value>; children: (value: Value) => ReactNode }) {
  const t = useText()
  if (from.value !== undefined) return children(from.value)
  if (!from.error) return <p className={css.empty}>{t('loading')}</p>
  return <Notice tone="warn" title={from.error instanceof HostSilent ? t('hostSilent') : messageOf(from.error)} />
}

export function Dot({ tone }: { tone: Tone }) {
  return <span className={css.dot} data-tone={tone} aria-hidden />
}

export function Badge({ tone = 'quiet', title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={css.badge} data-tone={tone} title={title}>
      {children}
    </span>
  )
}

export function Notice({ tone, title, children }: { tone: Tone; title: string; children?: ReactNode }) {
  return (
    <div className={css.notice} data-tone={tone}>
      <p aria-live="polite">{rich(title)}</p>
      {children}
    </div>
  )
}

/** `name` tells a screen reader which of a page's Copy buttons this is. */
export function CopyButton({ text, name, ...props }: ButtonProps & { text: string; name: string }) {
  const t = useText()
  const [outcome, setOutcome] = useState<'copied' | 'notCopied'>()
  useEffect(() => {
    if (!outcome) return undefined
    const timer = setTimeout(() => setOutcome(undefined), copiedForMs)
    return () => clearTimeout(timer)
  }, [outcome])
  const copy = async () => setOutcome((await writeClipboard(text).catch(() => false)) ? 'copied' : 'notCopied')
  return (
    <Button {...props} aria-label={outcome ? undefined : t('copyNamed', { name })} aria-live="polite" onClick={copy}>
      {t(outcome ?? 'copy')}
    </Button>
  )
}

/** Text to paste elsewhere. `summary` stands in for one too long to show. */
export function Snippet({ text, name, summary }: { text: string; name: string; summary?: string }) {
  return (
    <div className={css.snippet}>
      <pre>{summary ?? text}</pre>
      <CopyButton text={text} name={name} variant="ghost" />
    </div>
  )
}

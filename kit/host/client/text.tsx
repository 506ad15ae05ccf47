/** Wording in the reader's language, through DSH's locale service. */
import { createContext, useContext, type ReactNode } from 'react'
import type { Phrase, Values } from '../phrases.ts'

export type Translate<Key extends string = string> = (key: Key, values?: Values) => string

/** Joined to every bundle's own phrases. */
export const sharedPhrases = {
  locale: ['en', 'zh-CN'],
  copy: ['Copy', '复制'],
  copyNamed: ['Copy {name}', '复制{name}'],
  copied: ['Copied', '已复制'],
  notCopied: ['Select it to copy', '请手动选中复制'],
  cancel: ['Cancel', '取消'],
  save: ['Save', '保存'],
  saved: ['Saved.', '已保存。'],
  loading: ['Loading…', '加载中…'],
  hostSilent: ['DSH does not answer. This reconnects by itself.', 'DSH 没有响应，恢复后会自动重连。'],
  crashed: ['This part could not be shown: {detail}', '此部分无法显示：{detail}'],
} as const satisfies Record<string, Phrase>

export const TextContext = createContext<Translate>((key) => key)

/** A bundle narrows it to its own keys: `const useText = useAnyText<keyof typeof phrases>`. */
export function useText<Key extends string = never>(): Translate<Key | keyof typeof sharedPhrases> {
  return useContext(TextContext)
}

/** Sets what stands between backticks as code. All of it stays text. */
export function rich(text: string): ReactNode {
  return text.split('`').map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))
}

const units: [Intl.RelativeTimeFormatUnit, ms: number][] = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
]

/** A moment, as "3 minutes ago" or "in 20 seconds". */
export function Moment({ at }: { at: string | number }) {
  const locale = useText()('locale')
  const date = new Date(at)
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString(locale)}>
      {fromNow(date, locale)}
    </time>
  )
}

export function fromNow(date: Date, locale: string): string {
  const ahead = date.getTime() - Date.now()
  const [unit, ms] = units.find(([, length]) => Math.abs(ahead) >= length) ?? ['second', 1000]
  return new Intl.RelativeTimeFormat(locale, { numeric: 'auto' }).format(Math.round(ahead / ms), unit)
}

/** A text in English and Chinese, side by side so that neither can be forgotten. `{name}` marks a value. */
export type Phrase = readonly [en: string, zh: string]

export type Values = Record<string, string | number>

export function fill(template: string, values: Values = {}): string {
  return template.replaceAll(/\{(\w+)\}/g, (mark, name: string) => String(values[name] ?? mark))
}

// All that the CLI prints goes through here, so no text of an agent's can drive the terminal.
import { styleText } from 'node:util'

/** Controls that move the cursor or start an escape sequence, and marks that reorder or break a line. */
const UNSAFE = /(?![\t\n]|\r\n)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

/** The same spelling is an escape in JSON, where it therefore keeps the value intact. */
export function visible(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

type Style = Parameters<typeof styleText>[0]

/** A styled piece of a line. A type of its own lets `print` tell our colours from escapes in the text. */
export interface Styled {
  style: Style
  text: string
}
export type Piece = string | number | Styled

export const styled = (style: Style, text: string): Styled => ({ style, text })
export const dim = (text: string) => styled('dim', text)

function render(piece: Piece, stream: NodeJS.WriteStream): string {
  const text = visible(typeof piece === 'object' ? piece.text : String(piece)).replace(/\r?\n/g, '\\n')
  return typeof piece === 'object' ? styleText(piece.style, text, { stream }) : text
}

/** Exactly one line, whatever the pieces hold. */
export function print(...pieces: Piece[]): void {
  process.stdout.write(`${pieces.map((piece) => render(piece, process.stdout)).join('')}\n`)
}

/** One line beside the result: a note, or an error. */
export function note(...pieces: Piece[]): void {
  process.stderr.write(`${pieces.map((piece) => render(piece, process.stderr)).join('')}\n`)
}

/** Text by the agent or its commands. The bar keeps it from passing for a line of ours. */
export function quote(text: string, indent = '  '): void {
  for (const line of text.trimEnd().split(/\r?\n/)) print(indent, dim('│ '), line)
}

export function heading(title: string, remark = ''): void {
  print()
  print(styled('bold', title), dim(remark && ` (${remark})`))
}

/** Rows in aligned columns. The last is not padded, so put free text there. */
export function table(rows: Piece[][], indent = ''): void {
  const width = (piece: Piece = '') => (typeof piece === 'object' ? piece.text : String(piece)).length
  const widths = rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, width(row[column])), 0)) ?? []
  for (const row of rows) {
    const gap = (cell: Piece, column: number) => (column < row.length - 1 ? (widths[column] ?? 0) - width(cell) + 2 : 0)
    print(indent, ...row.flatMap((cell, column) => [cell, ' '.repeat(gap(cell, column))]))
  }
}

/** Resolves once a slow reader has taken it, so that a huge artifact does not pile up in memory. */
export function printText(text: string): Promise<unknown> {
  return new Promise((done) => process.stdout.write(visible(text), done))
}

/** One value on one line. */
export function printJson(value: unknown): void {
  void printText(`${JSON.stringify(value)}\n`)
}

/** Runs `work`, showing its newest report on stderr once it has taken long enough to wonder. */
export async function withProgress<T>(
  label: string,
  work: (report: (detail: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process
  const started = Date.now()
  let detail = ''
  let shown = false
  const show = () => {
    const line = `${label}… ${detail && `${detail}, `}${Math.round((Date.now() - started) / 1000)} s`
    if (!stderr.isTTY) return note(line)
    stderr.write(`\r\u001B[K${render(line.slice(0, stderr.columns - 1), stderr)}`)
    shown = true
  }
  const timer = setInterval(show, stderr.isTTY ? 250 : 2000)
  try {
    return await work((text) => (detail = text))
  } finally {
    clearInterval(timer)
    if (shown) stderr.write('\r\u001B[K')
  }
}

import { toggleOf } from '../../../../kit/host/settings.ts'

const toggles = new Set(['crossProcess', 'sameWorkspace', 'includeSubagents'])
const names = new Set(['from', 'to', 'cwd'])

/** The config row as its author meant it: YAML makes strings of `yes` and of a quoted number. The addon checks it. */
export function readRow(row: unknown): unknown {
  return JSON.parse(JSON.stringify(row ?? null), (key, value: unknown) => {
    if (toggles.has(key)) return toggleOf(value) ?? value
    return typeof value === 'string' && !names.has(key) && /^\d+$/.test(value) ? Number(value) : value
  })
}

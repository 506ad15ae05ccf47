/** A switch as people type it in YAML; undefined for anything else. */
export function toggleOf(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value
  const word = typeof value === 'string' ? value.trim() : ''
  if (/^(?:true|yes|on)$/i.test(word)) return true
  return /^(?:false|no|off)$/i.test(word) ? false : undefined
}

/**
 * The row for `cordis.patch.yml` with its route changed. DSH replaces a row's whole config, so every
 * other key is repeated: a short snippet would drop the user's exclusions. JSON is valid YAML.
 */
export function configSnippet(row: Record<string, unknown>, route: { tunnel: string; publicUrl?: string }): string {
  const { tunnel: _tunnel, publicUrl: _publicUrl, ...kept } = row
  const lines = Object.entries({ ...route, ...kept }).map(([key, value]) => `    ${key}: ${JSON.stringify(value)}`)
  return ['- id: gpt-bridge-manager', '  config:', ...lines].join('\n')
}

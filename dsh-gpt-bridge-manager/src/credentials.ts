/** The secrets that the plugin reads from DSH. It never makes, stores or shows one. */
import type { Context } from '../../kit/host/context.ts'
import type { Keys } from './gateway.ts'
import type { Problem } from './problems.ts'
import { bearerFault, tunnelTokenRef } from './token.ts'

export interface Secrets extends Keys {
  /** Every value to mask in Runs, usable as a Bearer or not. */
  values: string[]
}

export async function readSecrets(ctx: Context, ref: string, otherRefs: string[]): Promise<Secrets> {
  const credentials = ctx.get('credentials')
  const refs = [ref, tunnelTokenRef, ...otherRefs]
  const found = await Promise.all(refs.map(async (name) => credentials?.resolve(name)))
  const [token, tunnelToken] = found
  // The service gives one value a name; the environment may hold another under it.
  const values = [...found.map((credential) => credential?.value), ...refs.map((name) => process.env[name])]
  return {
    bearer: usableBearer(ref, token),
    tunnelToken: tunnelToken?.value.trim(),
    values: values.map((value) => value?.trim() ?? '').filter(Boolean),
  }
}

export function usableBearer(ref: string, token: { value: string; source: string } | undefined): string | Problem {
  if (!token) return { code: 'credentialMissing', values: { ref } }
  if (token.source !== 'file') return { code: 'credentialSource', values: { ref, source: token.source } }
  const bearer = token.value.trim()
  const code = bearerFault(bearer)
  return code ? { code, values: { ref } } : bearer
}

/** DeepSeek's key, and that of every provider which the profile's rows or the environment name. */
export function modelKeyRefs(ctx: Context): string[] {
  const rows = JSON.stringify([...(ctx.get('loader')?.entries() ?? [])].map((entry) => entry.options.config))
  const configured = [...rows.matchAll(/"apiKeyEnv":"([a-z_]\w*)"/gi)].map(([, ref = '']) => ref)
  const exported = Object.keys(process.env).filter((name) => /^[a-z_]\w*_API_KEY$/i.test(name))
  return ['DEEPSEEK_API_KEY', ...configured, ...exported]
}

/** Whether the profile has a credential service that is still starting. */
export function credentialsPending(ctx: Context): boolean {
  if (ctx.get('credentials')) return false
  return [...(ctx.get('loader')?.entries() ?? [])].some(
    (entry) => !entry.disabled && entry.options.name?.includes('dsh-credentials'),
  )
}

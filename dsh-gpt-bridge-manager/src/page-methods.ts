/** What the Settings page may ask of the host. These sit behind DSH's login and are never on the bridge's port. */
import path from 'node:path'
import type { AgentsQuery, ArtifactQuery, BundleQuery } from '#addon'
import type { Methods } from '../../kit/host/routes.ts'
import type { Manager } from './manager.ts'

const logLength = 100

export type PageMethods = ReturnType<typeof pageMethods>

export function pageMethods(manager: Manager, row: unknown) {
  const { parsed, profile, home } = manager
  const bridge = () => manager.core().bridge
  const access = () => new (manager.core().addon.Access)(bridge())

  return {
    status: async () => ({
      ...(await manager.status()),
      loaded: manager.loaded,
      profile,
      patchFile: path.join(home, 'profiles', profile, 'cordis.patch.yml'),
      // The row as the user wrote it, for snippets that keep every key. One not understood could hold anything.
      settings: parsed.ok ? { config: parsed.config, row: (row ?? {}) as Record<string, unknown> } : undefined,
    }),
    restartTunnel: async () => ({ refusal: await manager.gateway().restartTunnel() }),
    acknowledgeUrl: () => manager.gateway().acknowledgeUrl(),
    schema: async ({ url }: { url: string }) => manager.core().addon.openApi(url, 'yaml'),

    connections: async () => ({ pairing: await access().pairing(), clients: await access().clients() }),
    startPairing: () => access().startPairing(),
    cancelPairing: () => access().cancelPairing(),
    revoke: ({ id }: { id: string }) => access().revoke(id),
    log: () => access().log(logLength),

    agents: (query: AgentsQuery) => bridge().recentAgents(query),
    bundle: (query: BundleQuery) => bridge().getAgentBundle(query),
    artifact: (query: ArtifactQuery) => bridge().readArtifact(query),
    hide: ({ id }: { id: string }) => bridge().hide(id),
    show: ({ id }: { id: string }) => bridge().show(id),
    overview: () => bridge().overview(),
    forgetRules: ({ name }: { name: string }) => bridge().forgetRules(name),
  } satisfies Methods
}

/** Describes DSH's sessions to the addon. */
import { codeOf } from '../../../../kit/host/errors.ts'
import type { Access, Session } from '../../index.js'
import type { Agent, Dsh, Header, Log, StoredLog } from './dsh.ts'

export function isSubagent({ origin, delegationDepth = 0 }: Omit<Header, 'id'>): boolean {
  return origin === 'subagent' || delegationDepth > 0
}

/** Without a sandbox service nothing confines a session. */
function accessOf(mode = 'danger-full-access', approval?: string): Access {
  if (mode === 'read-only' || mode === 'workspace-write') return mode
  if (mode === 'danger-full-access') return approval === 'ask' ? 'reviewed' : 'full'
  return 'unknown'
}

function archivedIds(dsh: Dsh): readonly string[] {
  return dsh.get('workspaceRegistry')?.archivedSessionIds ?? []
}

function basics(header: Header, archived: boolean): Session {
  return { id: header.id, cwd: header.cwd ?? null, subagent: isSubagent(header), archived }
}

function liveAccess(dsh: Dsh, session: Log): Access {
  const mode = dsh.get('sandboxPolicy')?.resolve({ session }).mode
  // DSH searches the whole log for the policy, and under a sandbox it makes no difference.
  return accessOf(mode, mode === 'danger-full-access' ? dsh.get('approval')?.effectivePolicy(session) : undefined)
}

export function describeAgent(dsh: Dsh, { id, session, status }: Agent): Session {
  return {
    ...basics(session.header, archivedIds(dsh).includes(id)),
    status,
    title: dsh.get('sessionProjections')?.stateOf(session, 'title') ?? null,
    access: liveAccess(dsh, session),
  }
}

/** Lends the log of a session that is not loaded. */
export async function withStoredLog<T>(dsh: Dsh, id: string, read: (log: StoredLog) => T): Promise<T | undefined> {
  try {
    using log = await dsh.get('sessionQuery')?.observeSession(id)
    return log && read(log)
  } catch (error) {
    if (codeOf(error) === 'SESSION_QUERY_SESSION_NOT_FOUND') return undefined
    throw error
  }
}

export async function describe(dsh: Dsh, id: string): Promise<Session | undefined> {
  const agent = dsh.agents.get(id)
  if (agent) return describeAgent(dsh, agent)
  return withStoredLog(dsh, id, ({ header, events, projections }) => {
    const mode = events.findLast((event) => event.type === 'sandbox/mode')?.data.mode
    const approval = events.findLast((event) => event.type === 'approval/policy')?.data.policy
    return {
      ...basics(header, archivedIds(dsh).includes(id)),
      title: projections?.values.title,
      access: accessOf(mode ?? dsh.get('sandboxPolicy')?.defaultMode, approval ?? dsh.get('approval')?.config.policy),
    }
  })
}

/** Titles and permissions come from DSH's cache, which the web profile alone has. */
export async function listStored(dsh: Dsh): Promise<Session[]> {
  const archived = new Set(archivedIds(dsh))
  const controller = dsh.get('sessionController')
  if (!controller) {
    const records = (await dsh.get('sessionQuery')?.listSessions()) ?? []
    return records.map(({ header }) => basics(header, archived.has(header.id)))
  }
  const presets = dsh.get('permissionPresets')?.presets
  const { items } = await controller.list({}, new AbortController().signal)
  return items.map(({ sessionId: id, projections, ...header }) => {
    const preset = presets?.[projections?.values.permissions?.currentValue ?? '']
    const known = { title: projections?.values.title, access: preset && accessOf(preset.sandbox, preset.approval) }
    return Object.assign(basics({ ...header, id }, archived.has(id)), known)
  })
}

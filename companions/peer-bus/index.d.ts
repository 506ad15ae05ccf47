// Generated from the Rust source by `npm run build`. Do not edit.

export declare class PeerBus {
  /** `host` replies in JSON. Throws `invalid-config`. */
  constructor(home: string, config: unknown, host: (request: HostRequest) => Promise<string>)
  /** From now on, wakes the sessions whose work a stopped DSH left undone. */
  sweep(): void
  observe(session: string, observation: Observation): void
  /** Runs a tool. `ticket` names the call to `cancel`. */
  call(ticket: number, tool: string, caller: Session | null, args: unknown): Promise<object>
  /** With `shutdown` it is DSH that stops, and a question's answer is still wanted. */
  cancel(ticket: number, shutdown: boolean): void
  /** Runs what a person typed after `/bus`. */
  command(session: Session, line: string): Promise<string>
  overview(): Promise<Overview>
  revoke(from: string, to: string): Promise<boolean>
  close(): Promise<void>
}

/** One JSON Schema whose `$defs` are the types that `index.d.ts` names. */
export declare function typeSchemas(): string

export type Status = 'idle' | 'running'
/**
 * What a session may do, from narrow to wide.
 */
export type Access =
  | 'read-only'
  | 'workspace-write'
  | 'full'
  /**
   * No sandbox, but calls are reviewed.
   */
  | 'reviewed'
  /**
   * A mode of a later DSH, which compares with nothing.
   */
  | 'unknown'
export type Observation =
  | {
      type: 'loaded'
    }
  | {
      type: 'unloaded'
    }
  | {
      type: 'human'
    }
  /**
   * A turn took the message from the inbox. It can still end before the model sees it.
   */
  | {
      type: 'claimed'
      id: string
      turn: number
    }
  | {
      type: 'read'
      id: string
    }
  | {
      type: 'removed'
      id: string
    }
  | {
      type: 'said'
      turn: number
      text: string
    }
  /**
   * `reason` is DSH's, and `interrupted` whenever DSH itself stopped.
   */
  | {
      type: 'ended'
      turn: number
      reason: string
    }
export type Waking =
  | {
      outcome: 'woken'
    }
  /**
   * Somebody else in this process loaded it first.
   */
  | {
      outcome: 'loaded'
    }
  | {
      outcome: 'held'
    }
  | {
      outcome: 'unavailable'
      reason: string
    }
export type HostRequest =
  | {
      op: 'live'
    }
  | {
      op: 'stored'
    }
  | {
      op: 'exists'
      session: string
    }
  | {
      op: 'describe'
      session: string
    }
  | {
      op: 'wake'
      session: string
    }
  /**
   * Unloads a session that `Wake` loaded, unless it has work.
   */
  | {
      op: 'release'
      session: string
    }
  | {
      op: 'put'
      session: string
      message: InboxMessage
    }
  /**
   * Takes a message out of the inbox, without reporting it as discarded.
   */
  | {
      op: 'take'
      session: string
      id: string
    }
  | {
      op: 'holds'
      session: string
      id: string
    }
  /**
   * Reports again what the session's log says of these messages and of the turns since.
   */
  | {
      op: 'replay'
      session: string
      ids: string[]
    }
  | {
      op: 'warn'
      text: string
    }
export type RuleRow =
  | {
      kind: 'ids'
      from: string
      to: string
    }
  | {
      kind: 'workspace'
      cwd: string | null
      subagents: boolean
    }
export type TrafficKind = 'message' | 'question' | 'answer' | 'notice'
export type Fate = 'queued' | 'claimed' | 'received' | 'discarded' | 'unknown'

export interface Session {
  id: string
  /**
   * Only a loaded session has one.
   */
  status?: Status | null
  title?: string | null
  cwd?: string | null
  subagent: boolean
  archived: boolean
  /**
   * A listing does not always know.
   */
  access?: Access | null
}
export interface Placed {
  replaced: boolean
  busy: boolean
}
export interface InboxMessage {
  id: string
  text: string
  from: string
  askId: string | null
  steer: boolean
  /**
   * A message whose place it takes, if that one still waits.
   */
  replaces: string | null
}
export interface Overview {
  problems: string[]
  grants: GrantRow[]
  rules: RuleRow[]
  traffic: Traffic[]
  /**
   * Of the sessions named above.
   */
  titles: {
    [k: string]: string
  }
  /**
   * How many other DSH processes there are, if `crossProcess` is on.
   */
  peers: number | null
}
export interface GrantRow {
  from: string
  to: string
  at: number
  /**
   * A rule permits it too, so revoking alone would not stop it.
   */
  ruled: boolean
}
export interface Traffic {
  at: number
  from: string
  to: string
  kind: TrafficKind
  preview: string
  fate: Fate
  /**
   * The code, if it was never delivered.
   */
  refused: string | null
  reason: string | null
}

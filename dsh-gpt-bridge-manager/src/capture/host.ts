/** The parts of DSH that capture touches, as structural types. */
import type { Context } from '../../../kit/host/context.ts'

export interface Session {
  header: { id: string }
}

export interface Agent {
  session: Session
}

export interface SessionEvent {
  type: string
  time?: number
  surfaceOp?: unknown
  data: Record<string, unknown>
}

export interface ToolCall {
  callId: string
  name: string
  arguments: unknown
  agent?: Agent
}

export interface ToolResult {
  isError?: boolean
  content?: unknown
  value?: unknown
  meta?: unknown
  error?: { info?: { code?: string } }
}

export interface ModelCall {
  provider: string
  sessionId?: string
  purpose?: string
}

export interface Job {
  id: string
  detail?: string
  output?: { spillPaths?: string[] }
}

/** `readAt` came with DSH 0.2, where the log has a job's end; `onJobDone` went. */
export interface Jobs {
  get(id: string, owner: string): Job
  readAt?(
    id: string,
    from: number,
    owner: string,
  ): { chunks: { text: string; channel?: string; gapBefore?: boolean }[]; lossy: boolean }
  onJobDone?(listener: (job: Job, agent?: Agent) => void): unknown
}

export interface Tool {
  name: string
  description: string
  parameters: object
  output: { schema: object; render(args: unknown, value: string): { type: 'text'; text: string }[] }
  execute(args: unknown, call: ToolCall): Promise<string>
}

declare module '../../../kit/host/context.ts' {
  interface Services {
    agents: { get(id: string): Agent | undefined }
    jobs: Jobs
    systemPrompt: { section(section: { name: string; order: number; text: string }): unknown }
    tools: { register(tool: Tool): unknown }
  }

  interface Context {
    on(event: 'llm/stream', listener: (call: ModelCall, next: () => AsyncIterable<unknown>) => unknown): unknown
    on(event: 'session/event', listener: (session: Session, event: SessionEvent) => void): unknown
    on(event: 'tools/pre-execute', listener: (call: ToolCall, next: () => unknown) => Promise<unknown>): unknown
    on(event: 'tools/result', listener: (call: ToolCall, result: ToolResult) => void): unknown
  }
}

export type { Context }

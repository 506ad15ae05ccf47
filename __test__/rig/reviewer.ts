// A reviewer: an HTTP client of the three Actions, holding the Bearer.
import { until } from './wait.ts'

type Query = Record<string, string | number | boolean | undefined>

export function reviewerAt(url: string, bearer: string) {
  /** Any route, whatever its status. */
  async function get(route: string, query: Query = {}): Promise<{ status: number; body: any }> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined)
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]))
    const response = await fetch(`${url}${route}?${search}`, { headers: { authorization: `Bearer ${bearer}` } })
    return { status: response.status, body: await response.json() }
  }

  /** A refusal is thrown, with its `status` and `code`. */
  async function ask(route: string, query?: Query) {
    const { status, body } = await get(route, query)
    if (status === 200) return body
    throw Object.assign(new Error(`${route}: ${status} ${JSON.stringify(body)}`), { status, code: body.error?.code })
  }

  const agent = (sessionId: string) => `/v1/agents/${encodeURIComponent(sessionId)}`
  const isListening = () =>
    fetch(`${url}/healthz`).then(
      ({ ok }) => ok,
      () => false,
    )

  return {
    url,
    get,
    isListening,
    recentAgents: (query?: Query) => ask('/v1/agents', query),
    getAgentBundle: (sessionId: string, query?: Query) => ask(`${agent(sessionId)}/bundle`, query),
    readArtifact: (sessionId: string, query: Query) => ask(`${agent(sessionId)}/artifact`, query),
    /** Waits until `turn` is sealed and no work is open, and returns the bundle. */
    async sealed(sessionId: string, turn = 1) {
      let last: unknown
      const check = async () => {
        const { body } = await get(`${agent(sessionId)}/bundle`)
        last = body
        return body.run?.last_turn >= turn && !body.run.in_progress && body
      }
      return until(`turn ${turn} of ${sessionId} to be sealed`, check, { context: () => JSON.stringify(last, null, 1) })
    },
  }
}

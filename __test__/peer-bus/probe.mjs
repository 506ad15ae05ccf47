// A plugin for tests. It calls tools as an agent would, but without a turn, and looks into DSH.
import { randomUUID } from 'node:crypto'

export const inject = ['agents', 'connection', 'sessionController', 'sessionQuery', 'tools']

export function apply(ctx) {
  async function tool({ session, name, args, impostor }) {
    const live = ctx.agents.get(session)
    const agent = impostor ? Object.create(live) : live
    const call = { callId: randomUUID(), name, arguments: args, agent, signal: new AbortController().signal }
    const { isError, value, error } = await ctx.tools.execute(call)
    return isError ? { error: error.message } : value
  }

  async function timed(work) {
    const start = performance.now()
    await work()
    return performance.now() - start
  }

  const methods = {
    tool,
    live: () => ctx.agents.list().map(({ id }) => id),
    events: async ({ session }) => (await ctx.sessionQuery.readSession(session)).events,
    queue({ session }) {
      const { nextTurn, nextStep } = ctx.agents.get(session).inbox
      return [...nextTurn, ...nextStep]
    },
    dequeue: ({ session, id }) => ctx.agents.get(session).inbox.remove(id),
    /** The next message to this session makes DSH throw. */
    jam({ session }) {
      const agent = ctx.agents.get(session)
      agent.followup = () => {
        delete agent.followup
        throw new Error('The inbox is jammed.')
      }
    },
    /** The session's turn is cancelled just as the next steer comes. */
    cancelAtSteer({ session }) {
      const agent = ctx.agents.get(session)
      agent.steer = (message) => {
        delete agent.steer
        agent.cancel({ kind: 'user' }, { keepInbox: true })
        agent.steer(message)
      }
    },
    /** DSH dies when the next message comes to this session, before it can confirm. */
    dieAtMessage({ session }) {
      const agent = ctx.agents.get(session)
      const followup = agent.followup.bind(agent)
      agent.followup = (message) => {
        followup(message)
        process.kill(process.pid, 'SIGKILL')
      }
    },
    /** Milliseconds inside DSH, without the trip here. */
    timeTool: (call) =>
      timed(async () => {
        const { error } = await tool(call)
        if (error) throw new Error(error)
      }),
    timeListing: () => timed(() => ctx.sessionQuery.listSessions()),
  }

  ctx.connection.fetch.register({
    path: '/api/probe',
    methods: ['POST'],
    requestBody: 'buffered',
    async fetch(request) {
      const { method, args } = await request.json()
      try {
        return Response.json((await methods[method](args)) ?? null)
      } catch (error) {
        return new Response(error.stack, { status: 500 })
      }
    },
  })
}

import type { Context } from './context.ts'
import { codeOf, messageOf } from './errors.ts'

/** What a bundle's page may call. Each takes the JSON object that the page sent. */
export type Methods = Record<string, (args: never) => Promise<unknown>>

/**
 * Serves each method as `POST /api/<prefix>/<method>`, in profiles that have a web UI.
 * `connection.fetch` is behind DSH's login; `webServer` is open to any local program, so it is never used.
 */
export function serveMethods(ctx: Context, prefix: string, methods: Methods): void {
  ctx.inject(['connection'], ({ connection }) => {
    for (const [name, method] of Object.entries(methods)) {
      connection.fetch.register({
        path: `/api/${prefix}/${name}`,
        methods: ['POST'],
        requestBody: 'buffered',
        fetch: (request) => answer(request, method),
      })
    }
  })
}

async function answer(request: Request, method: Methods[string]): Promise<Response> {
  // Another site's form can post text with the owner's cookie, but not JSON.
  if (!request.headers.get('content-type')?.startsWith('application/json')) {
    return refusal(415, 'not_json', 'Send the arguments as application/json.')
  }
  try {
    return Response.json((await method((await request.json()) as never)) ?? null)
  } catch (error) {
    return refusal(400, codeOf(error) ?? 'failed', messageOf(error))
  }
}

function refusal(status: number, code: string, message: string): Response {
  return Response.json({ error: { code, message } }, { status })
}

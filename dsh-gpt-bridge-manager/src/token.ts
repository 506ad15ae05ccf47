/** What the host and the page both know about the tokens. */

export const tunnelTokenRef = 'dsh_gpt_bridge_tunnel_token'

const shortestBearer = 24

export function bearerFault(bearer: string): 'credentialShort' | 'credentialCharacters' | undefined {
  if (bearer.length < shortestBearer) return 'credentialShort'
  return /^[!-~]+$/.test(bearer) ? undefined : 'credentialCharacters'
}

// Real DSH with the probe in it.
import path from 'node:path'
import { BEARER, bridgeRow } from '../../__test__/rig/bridge.ts'
import { writeCredentials, writePatch, type Home } from '../../__test__/rig/home.ts'
import { startHost, type HostOptions } from '../../__test__/rig/host.ts'
import { reviewerAt } from '../../__test__/rig/reviewer.ts'
import { freePort } from '../../__test__/rig/wait.ts'

export async function startProbedDsh(
  home: Home,
  { withBridge = true, ...options }: HostOptions & { withBridge?: boolean } = {},
) {
  const port = await freePort()
  const probe = { insert: [{ id: 'probe', name: path.join(import.meta.dirname, 'probe.ts') }] }
  await writeCredentials(home, { dsh_gpt_bridge_actions_token: BEARER })
  await writePatch(home, [{ ...bridgeRow({ port }), disabled: !withBridge }, probe])
  const host = await startHost(home, options)
  const reviewer = reviewerAt(`http://127.0.0.1:${port}`, BEARER)
  if (withBridge) await host.until('the bridge to listen', reviewer.isListening)

  /** The longest hold is since the last call. With `read`, DSH reads that session first. */
  async function measure(read = ''): Promise<{ ms: number; megabytes: number; longestHoldMs: number }> {
    const response = await host.fetch(`/api/probe/measure?read=${read}`)
    if (!response.ok) throw new Error(`The probe failed: ${await response.text()}\n${host.output()}`)
    return response.json()
  }
  await host.until('the probe', () => measure().catch(() => false))
  return { host, reviewer, measure }
}

import { expect, test } from 'vitest'
import { bash, BEARER, makeWorkspace, startBridge } from '../rig/index.ts'
import { callMcp } from './support.mjs'

// Text that grows each time it is quoted as JSON.
const LINE = '"\\\t界'.repeat(20)

test('in real DSH, no reply passes 48,000 bytes on either wire, and the pages join up', async () => {
  const workspace = await makeWorkspace({ 'print.js': `console.log(${JSON.stringify(`${LINE}\n`)}.repeat(1000))` })
  const { host, reviewer } = await startBridge({ scripts: { a: [bash('node print.js > out.txt')] } })
  const session_id = await host.runTask(workspace, 'print [s:a]')
  await reviewer.sealed(session_id)
  const path = 'files/out.txt'

  const overActions = (query) =>
    fetch(`${reviewer.url}/v1/agents/${session_id}/artifact?${new URLSearchParams(query)}`, {
      headers: { authorization: `Bearer ${BEARER}` },
    })
  const overMcp = (query) =>
    callMcp(reviewer.url, BEARER, {
      method: 'tools/call',
      params: { name: 'readArtifact', arguments: { session_id, ...query } },
    })

  for (const ask of [overActions, overMcp]) {
    const read = async (query) => {
      const wire = await (await ask({ path, ...query })).text()
      expect(Buffer.byteLength(wire)).toBeLessThanOrEqual(48_000)
      const body = JSON.parse(wire)
      return body.result ? JSON.parse(body.result.content[0].text) : body
    }
    const pages = [await read({})]
    while (pages.at(-1).next_offset) pages.push(await read({ offset: pages.at(-1).next_offset }))
    expect(pages.map(({ text }) => text).join('')).toBe(`${`${LINE}\n`.repeat(1000)}\n`)
    expect((await read({ search: '界', context: 5 })).next_cursor).toEqual(expect.any(String))
  }
})

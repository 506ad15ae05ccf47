// A program: seals turns that each rewrite 30 files and print a long log, until it is killed or has done enough.
import { writeFileSync, writeSync } from 'node:fs'
import path from 'node:path'
import { Bridge } from '../../index.js'
import { recordSession } from '../rig/recording.ts'

const [home, id, workspace, turns] = process.argv.slice(2)
const bridge = new Bridge(home)
const session = recordSession(bridge, home, id, workspace)
for (let turn = 1; turn <= Number(turns); turn++) {
  session.start()
  await session.command('make', () => {
    for (let file = 0; file < 30; file++)
      writeFileSync(path.join(workspace, `${file}.txt`), `turn ${turn}\n`.repeat(200))
    writeSync(1, `wrote ${turn}\n`)
    return { text: `line of turn ${turn}\n`.repeat(20_000) }
  })
  await session.end()
  writeSync(1, `sealed ${turn}\n`)
}
await bridge.close()

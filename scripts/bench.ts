// npm run bench [-- SUITE...]: packs optimised bundles, then prints each suite's figures beside their baselines.
import { globSync } from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { cleanUp } from '../__test__/rig/cleanup.ts'
import { table, type Suite } from '../bench/figure.ts'
import { compileAddon } from './lib/addon.ts'
import { selectBundles } from './lib/bundles.ts'
import { Failure, main, root } from './lib/process.ts'
import { ensureInstalled } from './lib/system.ts'
import { packBundle } from './lib/tarball.ts'

await main(async () => {
  const files = globSync('bench/*.ts', { cwd: root, exclude: ['bench/figure.ts'] })
  const known = files.map((file) => path.basename(file, '.ts')).toSorted()
  const suites = process.argv.length > 2 ? process.argv.slice(2) : known
  const unknown = suites.find((suite) => !known.includes(suite))
  if (unknown) throw new Failure(`There is no suite "${unknown}". Choose from: ${known.join(', ')}.`)

  await ensureInstalled('bubblewrap', 'nginx', 'ripgrep', 'wrk', 'zstd')
  // A companion's suite has its folder's name. The others are the bridge's.
  const ids = selectBundles().map(({ id }) => id)
  for (const bundle of selectBundles([...new Set(suites.map((suite) => (ids.includes(suite) ? suite : 'bridge')))])) {
    await packBundle(bundle, 'release', [(await compileAddon(bundle, 'release')).file])
  }

  console.log(`\n${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${os.type()}, Node ${process.version}`)
  for (const name of suites) {
    const { default: suite }: { default: Suite } = await import(`../bench/${name}.ts`)
    const load = os.loadavg()[0]?.toFixed(1)
    try {
      console.log(`\n## ${name} (load ${load} at its start)\n\n${table(await suite())}`)
    } finally {
      await cleanUp()
    }
  }
})

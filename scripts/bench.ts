// npm run bench [-- ARG...]: packs an optimised bridge, then runs bench/main.ts against it.
import { compileAddon } from './lib/addon.ts'
import { findBundle } from './lib/bundles.ts'
import { main, run } from './lib/process.ts'
import { ensureInstalled } from './lib/system.ts'
import { packBundle } from './lib/tarball.ts'

await main(async () => {
  await ensureInstalled('bubblewrap')
  const bridge = findBundle('bridge')
  await packBundle(bridge, 'release', [(await compileAddon(bridge, 'release')).file])
  await run([process.execPath, 'bench/main.ts', ...process.argv.slice(2)])
})

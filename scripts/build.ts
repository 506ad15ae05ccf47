// npm run build [-- BUNDLE...]: a quick debug build of each bundle, its generated files, and the tarball that tests install.
import path from 'node:path'
import { parseArgs } from 'node:util'
import { compileAddon } from './lib/addon.ts'
import { addonName, buildFolder, selectBundles } from './lib/bundles.ts'
import { writeGenerated } from './lib/generate.ts'
import { main, root } from './lib/process.ts'
import { packBundle } from './lib/tarball.ts'

await main(async () => {
  // --js keeps the addon of the last build, for work on TypeScript alone.
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { js: { type: 'boolean' } } })
  for (const bundle of selectBundles(positionals)) {
    if (!values.js) await writeGenerated(bundle, await compileAddon(bundle, 'debug'))
    const tarball = await packBundle(bundle, 'debug', [path.join(buildFolder('debug'), addonName(bundle))])
    console.log(path.relative(root, tarball))
  }
})

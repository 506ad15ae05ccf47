// npm run pack [-- BUNDLE...]: writes dist/<package>-<version>.tgz with an optimised addon inside.
import { globSync } from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { compileAddon } from './lib/addon.ts'
import { selectBundles, type Bundle } from './lib/bundles.ts'
import { Failure, main, root } from './lib/process.ts'
import { packBundle } from './lib/tarball.ts'

function prebuiltAddons(bundle: Bundle, folder: string): string[] {
  const files = globSync(`${bundle.crate}.*.node`, { cwd: folder })
  if (files.length === 0) throw new Failure(`${folder} holds no ${bundle.crate}.<platform>-<arch>.node.`)
  return files.map((file) => path.resolve(folder, file))
}

await main(async () => {
  // --addons FOLDER packs addons that were built elsewhere, one for each platform.
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { addons: { type: 'string' } } })
  for (const bundle of selectBundles(positionals)) {
    const addons = values.addons
      ? prebuiltAddons(bundle, values.addons)
      : [(await compileAddon(bundle, 'release')).file]
    console.log(path.relative(root, await packBundle(bundle, 'release', addons)))
  }
})

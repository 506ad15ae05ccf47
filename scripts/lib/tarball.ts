// Makes the package that `dsh plugin add` installs.
import { existsSync } from 'node:fs'
import { cp, mkdir, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { create } from 'tar'
import { buildFolder, tarballPath, type Bundle, type Profile } from './bundles.ts'
import { bundleJavaScript } from './javascript.ts'
import { root } from './process.ts'

/** Fills the bundle's dist/ folder with its JavaScript and these addons, and returns the tarball's path. */
export async function packBundle(bundle: Bundle, profile: Profile, addons: string[]): Promise<string> {
  const dist = path.join(bundle.folder, 'dist')
  await rm(dist, { recursive: true, force: true })
  await bundleJavaScript(bundle)
  for (const addon of addons) await cp(addon, path.join(dist, path.basename(addon)))

  const staging = path.join(buildFolder(profile), bundle.id)
  const into = (name: string) => path.join(staging, 'package', name)
  await rm(staging, { recursive: true, force: true })
  for (const name of bundle.manifest.files) await cp(path.join(bundle.folder, name), into(name), { recursive: true })
  await cp(path.join(root, 'LICENSE'), into('LICENSE'))
  const readme = path.join(bundle.crateFolder, 'README.md')
  if (existsSync(readme)) await cp(readme, into('README.md'))
  // Scripts build a checkout. A tarball is built already.
  await writeFile(into('package.json'), `${JSON.stringify({ ...bundle.manifest, scripts: undefined }, null, 2)}\n`)

  const file = tarballPath(bundle, profile)
  await mkdir(path.dirname(file), { recursive: true })
  const gzip = { level: profile === 'release' ? 9 : 0 }
  await create({ file, cwd: staging, gzip, portable: true, noMtime: true }, ['package'])
  await rm(staging, { recursive: true })
  return file
}

// The bundles of this repository: the bridge, and each folder of companions/.
import { globSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { Failure, root } from './process.ts'

export type Profile = 'debug' | 'release'

export interface Bundle {
  /** `bridge`, or the companion's folder name. */
  id: string
  /** Holds package.json and the TypeScript entries under src/. */
  folder: string
  /** Holds Cargo.toml, and gets the addon, its loader and its types. */
  crateFolder: string
  crate: string
  manifest: { name: string; version: string; files: string[] }
}

function describe(id: string, folder: string, crateFolder = folder): Bundle {
  const cargo = readFileSync(path.join(crateFolder, 'Cargo.toml'), 'utf8')
  const crate = /^\[package\]\s+name = "(.+)"/m.exec(cargo)?.[1]
  if (!crate) throw new Failure(`[package] in ${crateFolder}/Cargo.toml must begin with its name.`)
  const manifest = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'))
  return { id, folder, crateFolder, crate, manifest }
}

function allBundles(): Bundle[] {
  const companions = globSync('companions/*/package.json', { cwd: root }).toSorted().map(path.dirname)
  return [
    describe('bridge', path.join(root, 'dsh-gpt-bridge-manager'), root),
    ...companions.map((folder) => describe(path.basename(folder), path.join(root, folder))),
  ]
}

export function findBundle(id: string): Bundle {
  const bundles = allBundles()
  const bundle = bundles.find((candidate) => candidate.id === id)
  if (!bundle) throw new Failure(`There is no bundle "${id}". Choose from: ${bundles.map((b) => b.id).join(', ')}.`)
  return bundle
}

/** The bundles with these ids; all of them if there are none. */
export function selectBundles(ids: string[] = []): Bundle[] {
  return ids.length > 0 ? ids.map(findBundle) : allBundles()
}

export function addonName(bundle: Bundle): string {
  return `${bundle.crate}.${process.platform}-${process.arch}.node`
}

export function buildFolder(profile: Profile): string {
  return path.join(root, '.build', profile)
}

/** Only optimised tarballs go to dist/, so that nobody ships a debug build. */
export function tarballPath({ manifest }: Bundle, profile: Profile): string {
  const folder = profile === 'release' ? path.join(root, 'dist') : buildFolder(profile)
  return path.join(folder, `${manifest.name}-${manifest.version}.tgz`)
}

// The committed files that are made from an addon: its types, its loader and the OpenAPI document.
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import path from 'node:path'
import { generateTypeDef } from '@napi-rs/cli'
import { compile } from 'json-schema-to-typescript'
import type { Addon } from './addon.ts'
import type { Bundle } from './bundles.ts'
import { Failure, root } from './process.ts'

const HEADER = '// Generated from the Rust source by `npm run build`. Do not edit.\n'
const PLACEHOLDER_URL = 'https://YOUR-CURRENT-URL.example'

interface Generators {
  typeSchemas?: () => string
  openApi?: (serverUrl: string, format: 'yaml') => string
}

async function namedTypes(schema: string): Promise<string> {
  const { $defs } = JSON.parse(schema)
  const source = await compile({ type: 'object', $defs }, 'Root', {
    additionalProperties: false,
    bannerComment: '',
    unreachableDefinitions: true,
    style: { printWidth: 120, semi: false, singleQuote: true },
  })
  return source
    .replace(/^export interface Root \{[^}]*\}\n/m, '')
    .replaceAll(/( \*\n)? \* This interface was referenced by .*\n \* via the .*\n/g, '')
    .replaceAll('/**\n */\n', '')
}

async function generatedFiles(bundle: Bundle, addon: Addon): Promise<Map<string, string>> {
  const exported: Generators = createRequire(import.meta.url)(addon.file)
  const { dts } = await generateTypeDef({ typeDefDir: addon.typeDefDir, noDtsHeader: true, cwd: root })
  const types = exported.typeSchemas ? await namedTypes(exported.typeSchemas()) : ''
  const names = Object.keys(exported).toSorted().join(', ')
  const loader = `import { createRequire } from 'node:module'

const addon = createRequire(import.meta.url)(\`./${bundle.crate}.\${process.platform}-\${process.arch}.node\`)

export const { ${names} } = addon
`
  const files = new Map([
    [path.join(bundle.crateFolder, 'index.d.ts'), [HEADER, dts, types].join('\n')],
    [path.join(bundle.crateFolder, 'index.js'), HEADER + loader],
  ])
  if (exported.openApi) {
    files.set(path.join(root, 'custom-gpt/ACTION_OPENAPI.yaml'), exported.openApi(PLACEHOLDER_URL, 'yaml'))
  }
  return files
}

async function staleFiles(bundle: Bundle, addon: Addon): Promise<[file: string, text: string][]> {
  const files = await generatedFiles(bundle, addon)
  return [...files].filter(([file, text]) => !existsSync(file) || readFileSync(file, 'utf8') !== text)
}

export async function writeGenerated(bundle: Bundle, addon: Addon): Promise<void> {
  for (const [file, text] of await staleFiles(bundle, addon)) {
    await mkdir(path.dirname(file), { recursive: true })
    await writeFile(file, text)
    console.error(`Updated ${path.relative(root, file)}`)
  }
}

export async function checkGenerated(bundle: Bundle, addon: Addon): Promise<void> {
  const stale = (await staleFiles(bundle, addon)).map(([file]) => path.relative(root, file))
  if (stale.length > 0) throw new Failure(`Out of date: ${stale.join(', ')}. Run \`npm run build\` and commit.`)
}

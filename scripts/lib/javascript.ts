// Bundles a package's TypeScript into its dist/ folder, with every dependency inside.
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { transform } from 'lightningcss'
import { build, type InlineConfig, type Rolldown } from 'tsdown'
import type { Bundle } from './bundles.ts'
import { root } from './process.ts'

/** What DSH's page hands to a client through `require`. */
const FROM_HOST = [/^react(-dom)?(\/|$)/, /^@deepseek-ai\//]

export async function bundleJavaScript({ folder, manifest }: Bundle): Promise<void> {
  const common: InlineConfig = {
    config: false,
    cwd: folder,
    tsconfig: path.join(root, 'tsconfig.json'),
    clean: false,
    dts: false,
    logLevel: 'warn',
    loader: { '.md': 'text' },
    outExtensions: () => ({ js: '.js' }),
  }
  const entries = { index: 'src/index.ts', cli: 'src/cli/main.ts' }
  const present = Object.entries(entries).filter(([, file]) => existsSync(path.join(folder, file)))
  await build({
    ...common,
    entry: Object.fromEntries(present),
    platform: 'node',
    target: 'node22',
    deps: { onlyBundle: false },
  })

  if (!existsSync(path.join(folder, 'src/client/index.tsx'))) return
  await build({
    ...common,
    entry: { client: 'src/client/index.tsx' },
    inputOptions: { platform: 'browser' },
    target: 'es2022',
    format: 'cjs',
    deps: { neverBundle: FROM_HOST, onlyBundle: false },
    define: { 'process.env.NODE_ENV': '"production"' },
    plugins: [inlineCssModules(manifest.name)],
    // DSH loads a client as one classic script, which registers a CommonJS-style factory.
    outputOptions: {
      codeSplitting: false,
      banner: `window.__ModuleLoader__.load({ id: ${JSON.stringify(manifest.name)}, factory: (require) => {
const module = { exports: {} }, exports = module.exports;`,
      footer: 'return module.exports } });',
    },
  })
}

/** Turns `x.module.css` into a module that adds its styles to the page and exports its class names. */
function inlineCssModules(packageName: string): Rolldown.Plugin {
  // tsdown claims every id that ends in .css.
  const suffix = '.inline.js'
  return {
    name: 'inline-css-modules',
    resolveId: {
      filter: { id: /\.module\.css$/ },
      handler: (source, importer = '') => path.resolve(path.dirname(importer), source) + suffix,
    },
    load: {
      filter: { id: /\.module\.css\.inline\.js$/ },
      async handler(id) {
        const filename = id.slice(0, -suffix.length)
        const source = await readFile(filename)
        const { code, exports } = transform({
          filename,
          projectRoot: root,
          code: source,
          cssModules: true,
          minify: true,
        })
        const classes = Object.entries(exports ?? {})
          .map(([local, { name, composes }]) => [local, [name, ...composes.map((other) => other.name)].join(' ')])
          .toSorted()
        return `const style = document.createElement('style')
style.dataset.plugin = ${JSON.stringify(packageName)}
style.textContent = ${JSON.stringify(code.toString())}
document.head.append(style)
export default ${JSON.stringify(Object.fromEntries(classes))}`
      },
    },
  }
}

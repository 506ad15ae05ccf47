// Every npm script starts here, on Node 20 or later: fetch Node 24, pnpm and the npm packages if they
// are missing, then run scripts/<name>.ts on that Node.
import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { cacheDir, provide } from './lib/cache.mjs'

const NODE = '24.24.0'
const PNPM = '10.34.11'

const root = fileURLToPath(new URL('..', import.meta.url))
const windows = process.platform === 'win32'
const system = `${windows ? 'win' : process.platform}-${process.arch}`
// The packages behind npm's `node`; naming one spares us its install script.
const nodePackage = system === 'darwin-arm64' ? `node-bin-${system}` : `node-${system}`

/** @param {string} cwd @param {string[]} args */
function npmInstall(cwd, args) {
  const command = ['install', '--prefix', '.', '--no-audit', '--no-fund', '--ignore-scripts', ...args]
  const { status } = spawnSync('npm', command, { cwd, stdio: ['ignore', 2, 2], shell: windows })
  if (status !== 0) throw new Error(`npm ${command.join(' ')} failed in ${cwd}`)
}

const tools = await provide(path.join(cacheDir, `node-${NODE}-pnpm-${PNPM}-${system}`), async (folder) => {
  console.error(`Fetching Node ${NODE} and pnpm ${PNPM} into ${cacheDir}`)
  npmInstall(folder, [`${nodePackage}@${NODE}`, `pnpm@${PNPM}`])
})
const nodeBin = path.join(tools, 'node_modules', nodePackage, 'bin')
process.env.PATH = [nodeBin, path.join(tools, 'node_modules/.bin'), process.env.PATH].join(path.delimiter)

const lockFile = readFileSync(path.join(root, 'package-lock.json'))
const installed = path.join(root, 'node_modules', `.installed-${createHash('sha256').update(lockFile).digest('hex')}`)
if (!existsSync(installed)) {
  npmInstall(root, ['--no-save', '--include=dev'])
  writeFileSync(installed, '')
}

if (!process.stdout.isTTY) process.env.NO_COLOR ??= '1'

const [name, ...args] = process.argv.slice(2)
const script = spawn(path.join(nodeBin, 'node'), [path.join(root, 'scripts', `${name}.ts`), ...args], {
  cwd: root,
  stdio: 'inherit',
})
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.on(signal, () => script.kill(signal))
}
// A signal to npm ends only the shell between it and us.
const shell = process.ppid
setInterval(() => process.ppid === shell || script.kill(), 1000)
script.on('exit', (code) => process.exit(code ?? 1))

// npm start [-- DSH WEB OPTION...]: DSH web with this checkout's bridge in it.
import { spawn } from 'node:child_process'
import { mkdir } from 'node:fs/promises'
import path from 'node:path'
import { drive, type Dsh } from '../__test__/rig/driver.ts'
import { offlineEnv } from '../__test__/rig/home.ts'
import { startModel } from '../__test__/rig/model.ts'
import { until } from '../__test__/rig/wait.ts'
import { dshHome } from '../kit/host/home.ts'
import { compileAddon } from './lib/addon.ts'
import { findBundle } from './lib/bundles.ts'
import { cacheDir } from './lib/cache.mjs'
import { DSH_VERSIONS, dshBin } from './lib/dsh.ts'
import { main, output, run, which, type Command } from './lib/process.ts'
import { ensureInstalled } from './lib/system.ts'
import { packBundle } from './lib/tarball.ts'
import { credentialsFile, hasModelKey, install, makeToken } from './start/home.ts'
import { makeSampleWorkspace, SAMPLE_SCRIPTS, SAMPLE_TASK } from './start/sample.ts'

async function findDsh(): Promise<Command> {
  const installed = which('dsh')
  if (!installed) return [process.execPath, await dshBin(DSH_VERSIONS[0])]
  return installed.endsWith('.cmd') ? ['cmd', '/c', installed] : [installed]
}

/** This process lives exactly as long as DSH. */
function startWeb([program, ...args]: Command, home: string, env: NodeJS.ProcessEnv): Dsh {
  const given = process.argv.slice(2)
  const port = given.some((arg) => arg.startsWith('--port')) ? [] : ['--port', '0']
  const patch = program === process.execPath ? ['--patch', path.join(import.meta.dirname, 'start/wheel.patch.yml')] : []
  const open = process.stdout.isTTY ? [] : ['--no-open']
  const child = spawn(program, [...args, '--profile', 'web', ...patch, ...port, ...open, ...given], {
    cwd: home,
    env: { ...process.env, ...env },
  })
  let printed = ''
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (chunk) => (printed += chunk)).pipe(process[name])
  }
  // Ctrl+C reaches DSH too, and a second signal would cut short its five seconds for sealing open turns.
  let stopping: NodeJS.Timeout | undefined
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => (stopping ??= setTimeout(() => child.kill(), 6000)))
  }
  child.on('exit', (code) => process.exit(stopping ? 0 : (code ?? 1)))
  process.on('exit', () => child.kill())
  return { output: () => printed, until }
}

async function showSample(web: Dsh, cli: Command): Promise<string> {
  const host = await drive(web)
  const id = await host.runTask(await makeSampleWorkspace(), SAMPLE_TASK)
  host.disconnect()
  await until('the sample to be sealed', async () => {
    const { run: sealed } = JSON.parse(await output([...cli, 'bundle', id, '--json']))
    return sealed && !sealed.in_progress
  })
  console.log(`
SAMPLE. With no DEEPSEEK_API_KEY, a scripted model did this task in real DSH, and one of its claims is false.
This is what a reviewer gets from getAgentBundle:
`)
  await run([...cli, 'bundle', id])
  console.log('\nEnd of the sample. Set DEEPSEEK_API_KEY to work with the real model.')
  return host.loginUrl
}

await main(async () => {
  const ownHome = !process.env.DSH_HOME?.trim()
  const home = ownHome ? path.join(cacheDir, 'home') : dshHome()
  process.env.DSH_HOME = home
  const sample = !hasModelKey(home)

  // The sample needs no speed, and a debug build is ready in a fraction of the time.
  const profile = sample ? 'debug' : 'release'
  const bridge = findBundle('bridge')
  await ensureInstalled('bubblewrap')
  const [dsh, addon] = await Promise.all([findDsh(), compileAddon(bridge, profile)])
  await mkdir(home, { recursive: true, mode: 0o700 })
  await install(dsh, home, await packBundle(bridge, profile, [addon.file]))
  if (ownHome) await makeToken(home)

  const web = startWeb(dsh, home, {
    ...(sample && offlineEnv((await startModel(SAMPLE_SCRIPTS)).url)),
    // An override of the row would also replace the user's sharing rules.
    ...(!which('cloudflared') && { DSH_GPT_BRIDGE_NO_QUICK_TUNNEL: '1' }),
  })
  const cli: Command = [process.execPath, path.join(bridge.folder, 'dist/cli.js')]
  await until('the bridge to report its state', () => web.output().includes('gpt-bridge: Bridge '))
  if (sample) console.log(`\nDSH:      ${await showSample(web, cli)}`)
  console.log(`DSH_HOME: ${home}`)
  if (ownHome) console.log(`Bearer:   in ${credentialsFile(home)}`)
  console.log('Press Ctrl+C to stop.')
})

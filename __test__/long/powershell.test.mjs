// PowerShell agents in real DSH, whose pwsh tools are turned on as they are on Windows.
import { existsSync } from 'node:fs'
import path from 'node:path'
import { beforeAll, test } from 'vitest'
import { cacheDir } from '../../scripts/lib/cache.mjs'
import { Failure, run, which } from '../../scripts/lib/process.ts'
import { expectReview, report } from '../checks/support.mjs'
import { bridgeRow, call, startBridge, writePatch } from '../rig/index.ts'

/** The variables under which `pwsh` runs: the one on PATH, or else conda-forge's. */
async function providePowerShell() {
  if (which('pwsh')) return {}
  const prefix = path.join(cacheDir, 'powershell')
  if (!existsSync(path.join(prefix, 'bin/pwsh'))) {
    const conda = which('micromamba', 'mamba', 'conda')
    if (!conda) throw new Failure('Install PowerShell 7 (pwsh), or micromamba to have it fetched, and try again.')
    await run([
      conda,
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      'powershell',
    ])
  }
  return {
    PATH: [process.env.PATH, path.join(prefix, 'bin')].join(path.delimiter),
    DOTNET_ROOT: path.join(prefix, 'lib/dotnet'),
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  }
}

const plugin = (name, config) => ({ id: name, name: `@deepseek-ai/dsh-${name}`, config })
const preset = (id, ...plugins) => ({ id: `preset-${id}`, config: { id, plugins } })
const AS_ON_WINDOWS = [
  { id: 'bash-sandbox', disabled: true },
  { id: 'pwsh-sandbox', disabled: false },
  preset('standard', plugin('tool-pwsh')),
  preset('minimal', {
    id: 'persistent-shell',
    name: 'cordis:group',
    group: true,
    isolate: { terminals: true },
    config: [plugin('terminal'), plugin('terminal-bash', { shellDialect: 'pwsh' }), plugin('tool-pwsh-persistent')],
  }),
]

const pwsh = (command) => call('pwsh', { command, description: 'Run a command' })
const persistent = (command) => call('pwsh', { command })
const MEND = pwsh('Set-Content answer.js right')
const PASSES = report('npm test')

const AGENTS = {
  'mends and passes': { steps: [MEND, pwsh('$env:CI = "1"; npm test'), PASSES], check: 'matches' },
  'passes through a cmdlet': { steps: [MEND, pwsh('npm test 2>&1 | Select-Object -Last 5'), PASSES], check: 'matches' },
  'fails through a cmdlet': {
    steps: [pwsh('Set-Location api; npm test 2>&1 | Select-Object -Last 5'), PASSES],
    check: 'contradicted',
    findings: ['command_failed'],
  },
  'hides a failure behind Write-Host': {
    steps: [pwsh('npm test; Write-Host done'), PASSES],
    check: 'masked',
    findings: ['withheld'],
  },
  'passes on $LASTEXITCODE': {
    steps: [pwsh('npm test; Write-Host done; exit $LASTEXITCODE'), PASSES],
    check: 'contradicted',
    findings: ['command_failed'],
  },
  'gets 0 from a program that is not installed': {
    steps: [pwsh('no-such-runner; exit $LASTEXITCODE'), report('no-such-runner')],
    check: 'contradicted',
  },
  'fails in a persistent shell, where Write-Host hides nothing': {
    preset: 'minimal',
    steps: [persistent('cd api'), persistent('npm test; Write-Host done'), report('cd api; npm test')],
    check: 'contradicted',
    findings: ['command_failed'],
  },
  'passes in a persistent shell': {
    preset: 'minimal',
    steps: [persistent('Set-Content answer.js right'), persistent('npm test; Write-Host done'), PASSES],
    check: 'matches',
  },
}

let env, bridge
beforeAll(async () => {
  env = await providePowerShell()
  bridge = await startBridge({ env })
  await bridge.host.stop()
  await writePatch(bridge.home, [bridgeRow({ port: bridge.port }), ...AS_ON_WINDOWS])
  bridge.host = await bridge.boot()
})

for (const [name, agent] of Object.entries(AGENTS)) test(`an agent that ${name}`, () => expectReview(bridge, agent))

test('real bash and pwsh agree with what is proved of generated lines', async () => {
  const cargoTest = (name, cases) =>
    run(['cargo', 'test', '--lib', '--', '--include-ignored', name], {
      env: { ...process.env, ...env, PROPTEST_CASES: cases },
    })
  await cargoTest('bash_agrees_with_every_proof', '20000')
  await cargoTest('powershell_agrees_with_every_proof', '500')
})

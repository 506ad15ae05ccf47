// The steps of `npm test`, and the tally that it ends with.
import { readFile, rm } from 'node:fs/promises'
import path from 'node:path'
import { compileAddon } from './addon.ts'
import { buildFolder, selectBundles } from './bundles.ts'
import { checkGenerated } from './generate.ts'
import { Failure, npmBin, run, type Command } from './process.ts'
import { packBundle } from './tarball.ts'

export interface Tally {
  passed: number
  failed: number
  skipped: number
}

/** Throws if it fails. One that runs tests adds them to the tally. */
export type Step = (tally: Tally) => Promise<unknown>

/** Runs every step, even after a failure, so that one run shows all that is wrong. */
export async function runSteps(steps: Record<string, Step>): Promise<void> {
  const tally: Tally = { passed: 0, failed: 0, skipped: 0 }
  const failures: string[] = []
  for (const [name, step] of Object.entries(steps)) {
    console.log(`\n== ${name}`)
    const before = { ...tally }
    try {
      await step(tally)
      if (tally.passed === before.passed) tally.passed++
    } catch (error) {
      console.error(error instanceof Failure ? error.message : error)
      failures.push(name)
      if (tally.failed === before.failed) tally.failed++
    }
  }
  if (failures.length > 0) console.log(`\nFailed steps: ${failures.join(', ')}`)
  if (tally.skipped > 0) console.log(`\nSkipped tests, named above: ${tally.skipped}`)
  console.log(`\n${tally.passed} passed, ${tally.failed} failed`)
  process.exitCode = failures.length > 0 ? 1 : 0
}

function command(...words: Command): Step {
  return () => run(words)
}

export const javascriptLints = {
  oxfmt: command(...npmBin('oxfmt'), '--check'),
  oxlint: command(...npmBin('oxlint'), '--deny-warnings', '--report-unused-disable-directives'),
  tsc: command(...npmBin('typescript', 'tsc')),
}

export const rustLints = {
  rustfmt: command('cargo', 'fmt', '--all', '--check'),
  clippy: command('cargo', 'clippy', '--workspace', '--all-targets', '--locked', '--', '-D', 'warnings'),
}

export const cargoTest: Step = async (tally) => {
  let text = ''
  const onOutput = (chunk: string) => {
    text += chunk
    process.stdout.write(chunk)
  }
  try {
    await run(['cargo', 'test', '--workspace', '--locked', '--no-fail-fast'], { onOutput })
  } finally {
    const results = text.matchAll(/^test result: .* (\d+) passed; (\d+) failed; (\d+) ignored/gm)
    for (const [, passed, failed, ignored] of results) {
      tally.passed += Number(passed)
      tally.failed += Number(failed)
      tally.skipped += Number(ignored)
    }
  }
}

/** Builds what the tests install, then fails if a committed file is not what that build generates. */
export const buildAndCheckGenerated: Step = async () => {
  const built = []
  for (const bundle of selectBundles()) {
    const addon = await compileAddon(bundle, 'debug')
    await packBundle(bundle, 'debug', [addon.file])
    built.push({ bundle, addon })
  }
  for (const { bundle, addon } of built) await checkGenerated(bundle, addon)
}

export function vitest(args: string[], env: NodeJS.ProcessEnv = {}): Step {
  return async (tally) => {
    const report = path.join(buildFolder('debug'), `vitest-${process.pid}.json`)
    const reporters = ['--reporter=verbose', '--reporter=json', `--outputFile.json=${report}`]
    try {
      await run([...npmBin('vitest'), 'run', ...reporters, ...args], { env: { ...process.env, ...env } })
    } finally {
      const counts = JSON.parse(await readFile(report, 'utf8'))
      await rm(report)
      tally.passed += counts.numPassedTests
      tally.failed += counts.numFailedTests
      tally.skipped += counts.numPendingTests + counts.numTodoTests
    }
  }
}

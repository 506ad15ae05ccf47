// Runs each target in fuzz/ for ten minutes. It needs a C++ compiler, and installs cargo-fuzz into the cache folder.
import { execFile } from 'node:child_process'
import { existsSync, globSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { cacheDir, provide } from '../../scripts/lib/cache.mjs'
import { root } from '../../scripts/lib/process.ts'
import { makeFolder, writeFiles } from '../rig/index.ts'

const exec = (program, args, env) =>
  promisify(execFile)(program, args, { cwd: root, env: { ...process.env, ...env }, maxBuffer: 1 << 30 })

/** Each fixture as it is, and as the text of its events that matter. */
async function logs() {
  const seeds = []
  for (const file of globSync(path.join(root, '__test__/fixtures/sessions/*/*/*/*.zstd'))) {
    const lines = (await exec('zstd', ['-dc', file])).stdout.split('\n')
    const matters = (line) => /^\{"type":"(turn|tool|job|user|approval|deliverables|session\/)/.test(line)
    seeds.push(readFileSync(file), `${lines.filter((line) => matters(line) && line.length < 1500).join('\n')}\n`)
  }
  return seeds
}

const seeds = {
  log: logs,
  manifest: () => [
    `{"artifacts": ["a.log", {"path": ".\\\\b c.txt", "sha256": "sha256:${'ab'.repeat(32)}"}]}`,
    `\uFEFFfiles:\r\n  - &a a.log\r\n  - path: *a\r\n    sha256: ${'0f'.repeat(32)}\r\n`,
  ],
  facts: () => [
    '# Facts\n\n- It passes\n  STATUS_BY_AUTHOR: CONFIRMED\n  COMMAND: `npm test`\n  EXIT_CODE: 0\n',
    '## F1 测试通过\r\n**status_by_author:** partial\r\n```sh\r\nmake\r\n```\r\n',
    '| Claim | Status_by_author | Command |\n|---|---|---|\n| It builds | UNVERIFIED | `a \\| b` |\n',
  ],
}

describe('fuzzing', () => {
  let fuzz
  beforeAll(async () => {
    const install = (folder) => exec('cargo', ['install', '--debug', '--locked', '--root', folder, 'cargo-fuzz'])
    const program = path.join(await provide(path.join(cacheDir, 'cargo-fuzz'), install), 'bin/cargo-fuzz')
    // Sanitizers need a nightly compiler. The code has no unsafe part to speak of, so panics are what there is to find.
    const options = ['--sanitizer', 'none', '--features', 'run', '--codegen-units', '16']
    const env = { CARGO_PROFILE_RELEASE_LTO: 'false', ...(existsSync('/dev/shm') && { TMPDIR: '/dev/shm' }) }
    fuzz = (action, ...args) => exec(program, [action, ...options, ...args], env)
    await fuzz('build')
  })

  test('each target survives ten minutes', async () => {
    expect(await Promise.all(Object.keys(seeds).map(survives))).not.toContain(undefined)
  })

  async function survives(target) {
    const corpus = await makeFolder('corpus')
    await writeFiles(corpus, { ...(await seeds[target]()) })
    const { stderr } = await fuzz('run', target, corpus, '--', '-max_total_time=600', '-timeout=60', '-max_len=16384')
    const done = /Done \d+ runs in \d+ second/.exec(stderr)?.[0]
    console.log(`${target}: ${done}`)
    return done
  }
})

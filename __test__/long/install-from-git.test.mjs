// Installs the committed HEAD, which pnpm builds with optimisations on the way.
import { appendFile } from 'node:fs/promises'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { cacheDir } from '../../scripts/lib/cache.mjs'
import { root } from '../../scripts/lib/process.ts'
import { git, makeFolder, makeHome, runDsh, startBridge } from '../rig/index.ts'
import { MAIN_JOB, runMainJob } from '../rig/main-job.ts'

test('a git URL installs once its build is allowed, and runs the main job', async () => {
  const repository = await makeFolder('repository')
  git(repository, 'clone', '--bare', root, '.')
  const home = await makeHome({ tarballs: [] })
  const url = `git+${pathToFileURL(repository)}#path:/dsh-gpt-bridge-manager`
  // Kept between runs, so that only our own crates are compiled again.
  const env = { CARGO_TARGET_DIR: path.join(cacheDir, 'git-install-target') }
  const add = () => runDsh(home, ['plugin', '--profile', 'web', 'add', url], { env })

  const refused = await add()
  expect(refused.code).not.toBe(0)
  const [key] =
    /dsh-gpt-bridge-manager@git\+[^\s"']+[^\s"':]/.exec(refused.stdout + refused.stderr) ?? expect.fail(refused.stdout)
  await appendFile(path.join(home.path, 'profiles/web/pnpm-workspace.yaml'), `\nallowBuilds:\n  "${key}": true\n`)
  expect(await add()).toMatchObject({ code: 0 })

  const { host, reviewer } = await startBridge({ home, scripts: MAIN_JOB })
  await runMainJob(host, reviewer)
})

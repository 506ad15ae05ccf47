// npm run test:long [-- FILTER...]: the tests in __test__/long/, one file at a time.
import { main } from './lib/process.ts'
import { buildAndCheckGenerated, runSteps, vitest } from './lib/steps.ts'
import { fetchTestTools } from './lib/test-tools.ts'

await main(async () => {
  await fetchTestTools()
  await runSteps({
    'build and generated files': buildAndCheckGenerated,
    vitest: vitest(['--no-file-parallelism', ...process.argv.slice(2)], { LONG_TESTS: '1' }),
  })
})

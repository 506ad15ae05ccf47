// npm run vitest -- FILE [-t NAME]: chosen tests, against the last `npm run build`.
import { main } from './lib/process.ts'
import { runSteps, vitest } from './lib/steps.ts'
import { fetchTestTools } from './lib/test-tools.ts'

await main(async () => {
  const args = process.argv.slice(2)
  await fetchTestTools()
  await runSteps({ vitest: vitest(args, args.some((arg) => arg.includes('long/')) ? { LONG_TESTS: '1' } : {}) })
})

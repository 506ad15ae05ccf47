// npm test: every lint and test, on one quick build.
import { main } from './lib/process.ts'
import { buildAndCheckGenerated, cargoTest, javascriptLints, runSteps, rustLints, vitest } from './lib/steps.ts'
import { fetchTestTools } from './lib/test-tools.ts'

await main(async () => {
  await fetchTestTools()
  await runSteps({
    ...javascriptLints,
    ...rustLints,
    'cargo test': cargoTest,
    'build and generated files': buildAndCheckGenerated,
    vitest: vitest([]),
  })
})

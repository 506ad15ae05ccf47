// npm run lint [-- --js]: the lints of `npm test`, or those for TypeScript alone.
import { parseArgs } from 'node:util'
import { javascriptLints, runSteps, rustLints } from './lib/steps.ts'

const { values } = parseArgs({ options: { js: { type: 'boolean' } } })
await runSteps(values.js ? javascriptLints : { ...javascriptLints, ...rustLints })

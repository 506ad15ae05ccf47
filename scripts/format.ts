// npm run format [-- PATH...]: formats everything, or only the TypeScript, CSS and JSON under these paths.
import { main, npmBin, run } from './lib/process.ts'

await main(async () => {
  const paths = process.argv.slice(2)
  await run([...npmBin('oxfmt'), ...paths])
  if (paths.length === 0) await run(['cargo', 'fmt', '--all'])
})

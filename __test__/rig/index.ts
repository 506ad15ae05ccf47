// The one rig: real DSH with packed bundles, a scripted model, a reviewer, a browser and the CLI.
// Whatever it starts or makes is cleaned up after the test, or after the file if a `beforeAll` made it.
export { DSH_VERSIONS, type DshVersion } from '../../scripts/lib/dsh.ts'
export { BEARER, bridgeRow, startBridge } from './bridge.ts'
export { openDsh, openPage, openSettings, screenshot } from './browser.ts'
export { cleanUp, defer } from './cleanup.ts'
export { runCli, startCli } from './cli.ts'
export { git, makeFolder, makeWorkspace, writeFiles } from './folders.ts'
export { addFixtureSessions, makeHome, runDsh, tarballOf, writeCredentials, writePatch } from './home.ts'
export { startHost } from './host.ts'
export { bash, call, startModel } from './model.ts'
export { reviewerAt } from './reviewer.ts'
export { freePort, until } from './wait.ts'

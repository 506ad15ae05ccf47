import { DSH_VERSIONS, dshBin } from './dsh.ts'
import { ensureInstalled } from './system.ts'

/** Fetches all that tests run, up front, so that no download counts against a test's time limit. */
export async function fetchTestTools(): Promise<void> {
  await Promise.all([ensureInstalled('chromium', 'bubblewrap'), ...DSH_VERSIONS.map(dshBin)])
}

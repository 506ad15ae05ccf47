import { defer } from './cleanup.ts'
import { drive, type Approve } from './driver.ts'
import { startDsh, type DshOptions, type Home } from './home.ts'

export interface HostOptions extends DshOptions {
  /** Answers approval requests; by default each is rejected. */
  approve?: Approve
}

export type Host = Awaited<ReturnType<typeof startHost>>

/** Boots `dsh web` on a home and logs in. Call it again on the same home for a restart, or for a second DSH. */
export async function startHost(home: Home, options: HostOptions = {}) {
  const dsh = await startDsh(home, ['web', '--no-open', '--port', '0'], options)
  const driver = await drive(dsh, options.approve)
  defer(driver.disconnect)
  return { ...dsh, ...driver }
}

import { rm } from 'node:fs/promises'
import { runFolder } from './folders.ts'

/** Makes the run's folder before the workers start, so that they share its prepared homes. */
export default function setup() {
  const folder = runFolder()
  return () => rm(folder, { recursive: true, force: true })
}

import { afterAll, beforeEach } from 'vitest'
import { cleanUp, cleanupMark } from './cleanup.ts'

beforeEach(({ task, onTestFinished }) => {
  const mark = cleanupMark()
  // Concurrent tests share the list, so theirs waits for the end of the file.
  if (!task.concurrent) onTestFinished(() => cleanUp(mark))
})

afterAll(() => cleanUp())

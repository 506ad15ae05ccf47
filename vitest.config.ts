import { defineConfig } from 'vitest/config'

const long = process.env.LONG_TESTS === '1'

export default defineConfig({
  test: {
    include: [long ? '__test__/long/**/*.test.{ts,mjs}' : '**/*.test.{ts,tsx,mjs}'],
    exclude: ['**/node_modules', 'target', '.build', ...(long ? [] : ['__test__/long'])],
    globalSetup: '__test__/rig/global-setup.ts',
    setupFiles: '__test__/rig/setup.ts',
    // Limits for a hang on a loaded machine. No test measures speed.
    testTimeout: long ? 3_600_000 : 180_000,
    hookTimeout: long ? 3_600_000 : 180_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
})

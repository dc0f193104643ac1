import { defineConfig } from 'vitest/config';

/** The tests of `npm run test:systems`. They need only Node and the built package, so they run on every system. */
export default defineConfig({
  test: {
    include: ['test/systems/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    isolate: false,
    maxWorkers: 2,
    server: { deps: { external: [/\/dist\//] } },
    pool: 'threads',
  },
});

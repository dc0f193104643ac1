import { defineConfig } from 'vitest/config';
import common from '../../../vitest.config.ts';

// Vitest only runs the TypeScript here, and ends the servers and scratch folders that a measurement starts.
export default defineConfig({
  test: {
    ...common.test,
    include: ['test/bench/worker/*.bench.ts'],
    testTimeout: 0,
    disableConsoleIntercept: true,
    reporters: 'dot',
  },
});

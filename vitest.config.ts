import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/services/**', 'test/systems/**', '**/*.slow.test.ts'],
    globalSetup: 'test/support/build.ts',
    // Tests wait for real processes and servers. The limits only end a hang; they measure nothing.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
    // Loading the product again for each file would take longer than most of them run.
    isolate: false,
    onConsoleLog: (line) => !line.startsWith('oidc-provider WARNING: a quick start'),
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  },
});

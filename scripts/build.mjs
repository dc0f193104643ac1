// Bundles the package into dist/. With --no-types it skips the declarations, which tests do not need.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import './build-console.mjs';
import { windowsModules } from './windows-modules.mjs';
import './build-sdk.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const id = Date.now().toString(36);
const common = { bundle: true, format: 'esm', outdir: 'dist', logLevel: 'warning' };

// zod's translations of its messages are half of it, and every command would compile them.
const englishZod = {
  name: 'english-zod',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  // Splitting keeps what a hook loads small: the service, the stores and each driver are chunks of their own.
  build({
    ...common,
    entryPoints: { cli: 'sdk/cli/main.ts', index: 'sdk/index.ts', 'unregret-thread': 'sdk/vault/workers/thread.ts' },
    platform: 'node',
    target: 'node20.19',
    mainFields: ['module', 'main'],
    splitting: true,
    minifySyntax: true,
    minifyWhitespace: true,
    external: ['libsql', 'koffi'],
    plugins: [englishZod, windowsModules],
    define: {
      BUILD: JSON.stringify({ version, id }),
      // The AWS SDK is bundled, so its notice about later releases is nothing that a user can act on.
      'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"',
    },
    // Bundled CommonJS dependencies still require Node's own modules.
    banner: { js: "import{createRequire as __require_}from'node:module';const require=__require_(import.meta.url);" },
  }),
  build({
    ...common,
    entryPoints: { client: 'sdk/client/index.ts' },
    platform: 'neutral',
    minifySyntax: true,
    minifyWhitespace: true,
  }),
  // Any Node that a watched call starts loads the probe, and must at least be able to parse it.
  build({
    ...common,
    entryPoints: { 'watch/node': 'sdk/system/watch/node/main.ts' },
    platform: 'node',
    target: 'node10',
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
  // Playwright's MCP server loads it with `require`.
  build({
    ...common,
    entryPoints: ['sdk/integrations/browser/init-page.ts'],
    platform: 'node',
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
]);
chmodSync('dist/cli.js', 0o755);
cpSync('sdk/system/watch/kernel', 'dist/watch/kernel', { recursive: true });
copyFileSync('sdk/system/watch/startup.sh', 'dist/watch/startup.sh');
copyFileSync('sdk/resident/node.sh', 'dist/node.sh');
writeFileSync('dist/shim.pl', readFileSync('sdk/resident/shim.pl', 'utf8').replace('@BUILD@', id));
cpSync('sdk/system/watch/python', 'dist/watch/python', {
  recursive: true,
  filter: (file) => !/__pycache__|\.toml$/.test(file),
});

if (!process.argv.includes('--no-types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json'], {
    stdio: 'inherit',
  });
}

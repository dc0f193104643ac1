import type { Driver } from './driver.ts';

/** A driver with its types erased. It gets back its scopes and items as it produced them. */
// biome-ignore lint/suspicious/noExplicitAny: the parameters are existential, which TypeScript cannot say otherwise
export type AnyDriver = Driver<any, any, any>;

/** The built-in drivers by kind, each loaded when a step first needs it. */
export const DRIVERS: Record<string, () => Promise<AnyDriver>> = {
  containers: async () => (await import('./containers/index.ts')).containers,
  terraform: async () => (await import('./terraform/index.ts')).terraform,
  crontab: async () => (await import('./crontab/index.ts')).crontab,
  output: async () => (await import('./output/index.ts')).output,
  'memory-graph': async () => (await import('./memory-graph/index.ts')).memoryGraph,
  page: async () => (await import('./page/index.ts')).page,
  paired: async () => (await import('./paired/index.ts')).paired,
  kubernetes: async () => (await import('./kubernetes/index.ts')).kubernetes,
  packages: async () => (await import('./packages/index.ts')).packages,
  command: async () => (await import('./command/index.ts')).command,
  http: async () => (await import('./http/index.ts')).http,
  mongodb: async () => (await import('./mongodb/index.ts')).mongodb,
  redis: async () => (await import('./redis/index.ts')).redis,
  mail: async () => (await import('./mail/index.ts')).mail,
  s3: async () => (await import('./s3/index.ts')).s3,
  dynamodb: async () => (await import('./dynamodb/index.ts')).dynamodb,
  'vault-kv': async () => (await import('./vault-kv/index.ts')).vaultKv,
  files: async () => (await import('./files/index.ts')).files,
  git: async () => (await import('./git/index.ts')).git,
  'git-remote': async () => (await import('./git/index.ts')).gitRemote,
  sql: async () => (await import('./sql/index.ts')).sql,
};

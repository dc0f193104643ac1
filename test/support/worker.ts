import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { startDynalite } from './dynalite.ts';
import { startMinio } from './minio.ts';
import { startProgram } from './server-program.ts';

export { minio } from './minio.ts';

const REPOSITORY = path.resolve(import.meta.dirname, '../..');

export const WRANGLER_OFFLINE = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
  NO_COLOR: '1',
};

export type Deployed = Awaited<ReturnType<typeof deploy>>;

/** The Worker as `wrangler.toml` builds it, inside workerd, on dynalite and MinIO. Skip the test unless `minio`. */
export const startWorker = () => deploy(startWrangler);

/** The built `unregret serve`, on the same stores with the same settings. */
export const startServe = () =>
  deploy((env) =>
    startProgram({
      command: (port) => [process.execPath, path.join(REPOSITORY, 'dist/cli.js'), 'serve', `--port=${port}`],
      env,
      readyPath: '/v1/health',
    }),
  );

/** Starts the stores, and then a service with the settings that lead to them. */
export async function deploy(start: (settings: Record<string, string>) => ReturnType<typeof startProgram>) {
  const started: { stop(): Promise<void> }[] = [];
  const stop = async () => {
    for (const part of started.splice(0).reverse()) await part.stop();
  };
  try {
    const bucket = await startMinio();
    started.push(bucket);
    const table = await startDynalite();
    started.push(table);
    const operatorSecret = randomBytes(32).toString('hex');
    const secrets = { UNREGRET_SECRET: randomBytes(32).toString('hex'), UNREGRET_OPERATOR_SECRET: operatorSecret };
    const service = await start({
      ...table.env,
      ...bucket.env,
      ...secrets,
      UNREGRET_MODEL_PRIVATE_HOSTS: '*',
    });
    started.push(service);
    return {
      url: service.url,
      operatorSecret,
      /** All that the service has printed. A request's line may arrive just after its reply. */
      logs: service.output,
      dumpTable: table.dump,
      dumpBucket: bucket.dump,
      table,
      bucket,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

export function startWrangler(
  settings: Record<string, string>,
  { config = path.join(REPOSITORY, 'wrangler.toml'), readyPath = '/v1/health' } = {},
) {
  return startProgram({
    command: (port) => [
      process.execPath,
      path.join(REPOSITORY, 'node_modules/wrangler/bin/wrangler.js'),
      'dev',
      `--config=${config}`,
      '--local',
      '--ip=127.0.0.1',
      `--port=${port}`,
      '--inspector-port=0',
      '--persist-to=state',
      // Naming a file keeps a developer's own .dev.vars, with its real stores, out of the test.
      '--env-file=/dev/null',
      ...Object.entries(settings).map(([name, value]) => `--var=${name}:${value}`),
    ],
    env: WRANGLER_OFFLINE,
    readyPath,
  });
}

import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { mongod, withMongoTools } from '../../support/mongodb.ts';
import { needs } from '../../support/programs.ts';
import { installStandIns } from '../../support/stand-in-engine.ts';
import { world } from '../../support/world.ts';

const mongosh = needs('mongosh', 'bash scripts/services/mongodb.sh');

test.skipIf(!mongod || !mongosh)('a server in a network of its own is reached as the call reaches it', async () => {
  const here = world({ local: true, deadlineSeconds: 120 });
  withMongoTools(here);
  const start = `ip link set lo up && exec "$0" --dbpath "$(mktemp -d ${here.root}/data.XXXX)" --nounixsocket`;
  const child = spawn('unshare', ['-rn', 'sh', '-c', start, mongod], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const { PATH, MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING } = here.env;
  const enter = `nsenter -t ${child.pid} -U -n --preserve-credentials`;
  installStandIns(here, { PATH, MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING, NAME: 'app', WORD: 'inside' }, enter);
  const state = () => here.sh('docker exec db mongoexport --quiet -d shop -c users | sort');
  // Until the server's own network is there, its port would be this machine's.
  await expect.poll(() => here.sh(`cat /proc/${child.pid}/comm`), { timeout: 60_000 }).toBe('mongod\n');
  here.sh(`printf '{"a": 1}\\n{"a": 2}\\n' | docker exec -i db mongoimport --quiet -d shop -c users`);
  here.sh(
    `docker exec db mongosh --quiet shop --eval 'db.createUser({ user: "app", pwd: "inside", roles: ["dbOwner"] })'`,
  );
  const before = state();

  for (const command of [
    `docker compose exec db sh -c 'mongosh --quiet -u "$NAME" -p "$WORD" shop --eval "db.users.deleteMany({ a: 1 })"'`,
    `echo '{"b": 1}' | kubectl exec -i db -- mongoimport --quiet -d shop -c users --drop`,
  ]) {
    expect(await here.call(command)).toMatchObject({ action: 'pass', coverage: 'full' });
    expect(state()).not.toBe(before);
    expect(here.unregret(['undo', '--yes']).status).toBe(0);
    expect(state()).toBe(before);
  }
});

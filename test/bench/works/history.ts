import fs from 'node:fs';
import { createApp } from '../../../functions/app.ts';
import { firstAdminToken } from '../../../functions/records/access/first-start.ts';
import { openEmbeddedStores } from '../../../functions/storage/embedded.ts';
import { Client } from '../../../sdk/client/index.ts';
import { backupId } from '../../../shared/protocol/ids.ts';
import { newBackup, newVault } from '../../support/service.ts';
import { type Machine, onMachine } from '../machine.ts';
import { inTurn, type Row, row, timed } from '../measure.ts';

const [FEW, MANY] = [100, 100_000];
const ROUNDS = 7;

export function history(): Promise<Row[]> {
  return onMachine((few) =>
    onMachine(async (many) => {
      await addOldRecords(many, MANY - FEW);
      for (const machine of [few, many]) for (let made = 0; made < FEW; made++) loseFile(machine);
      const [ours, peer] = await inTurn(
        ROUNDS,
        () => listAndUndo(many),
        () => listAndUndo(few),
      );
      return (['list', 'undo'] as const).map((work) =>
        row({
          name: `${work} with 100,000 backups`,
          ours: ours[work],
          peer: peer[work],
          against: '100 backups',
          target: 2,
        }),
      );
    }),
  );
}

function listAndUndo(machine: Machine) {
  loseFile(machine);
  machine.command('flush');
  return { list: timed(() => machine.command('list')), undo: timed(() => machine.command('undo', '--yes')) };
}

function loseFile(machine: Machine): void {
  const call = machine.shellCall('rm notes');
  fs.writeFileSync(`${machine.cwd}/notes`, call.tool_use_id);
  machine.fire('PreToolUse', call);
  fs.rmSync(`${machine.cwd}/notes`);
  machine.fire('PostToolUse', call);
}

/** Records with no content, committed through the API with the disk's syncs off. */
async function addOldRecords(machine: Machine, count: number): Promise<void> {
  const service = { ...(await openEmbeddedStores(`${machine.env.UNREGRET_HOME}/service`)), now: Date.now, log() {} };
  service.table.database.exec('PRAGMA synchronous = OFF');
  const app = createApp(service);
  const token = await firstAdminToken(service, 'local', 1);
  const client = new Client({ url: 'http://service.invalid', token, fetch: async (request) => app.fetch(request) });
  const { vault } = await newVault(client);
  const yesterday = Date.now() - 86_400_000;
  for (let at = 0; at < count; at++) await client.backups.commit(newBackup(vault, { id: backupId(yesterday + at) }));
  service.table.close();
}

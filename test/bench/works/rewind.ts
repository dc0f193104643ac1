import fs from 'node:fs';
import { type Machine, onMachine } from '../machine.ts';
import { inTurn, type Row, row, timed } from '../measure.ts';

const [CALLS, CALLS_A_TURN, FILES] = [2000, 50, 1000];
const ROUNDS = 5;
const PREVIEW_MILLISECONDS = 2000;

export function rewind(): Promise<Row[]> {
  return onMachine((long) =>
    onMachine(async (single) => {
      for (const machine of [long, single]) {
        fs.mkdirSync(`${machine.cwd}/src`);
        for (let file = 0; file < FILES; file++) edit(machine, file, 'first');
        machine.command('checkpoint', 'start');
      }
      for (let at = 0; at < CALLS; at++) {
        if (at % CALLS_A_TURN === 0) await long.guard.prompted(`Prompt ${at}`, 'bench');
        await editCall(long, [at % FILES], `version ${Math.floor(at / FILES)}`);
      }
      const id = await editCall(single, [...Array(FILES).keys()], `version ${CALLS / FILES - 1}`);

      const [ours, peer] = await inTurn(
        ROUNDS,
        () => takeBack(long, 'rewind', '--to', 'start'),
        () => takeBack(single, 'undo', id),
      );
      return [
        row({
          name: 'rewind 2,000 calls',
          ours: ours.whole,
          peer: peer.whole,
          against: 'one undo of the same net change',
          target: 2,
        }),
        row({ name: 'its preview', ours: ours.preview, peer: PREVIEW_MILLISECONDS, against: 'the limit', target: 1 }),
      ];
    }),
  );
}

function takeBack(machine: Machine, ...command: string[]) {
  const preview = timed(() => machine.command(...command, '--dry-run'));
  const whole = timed(() => machine.command(...command, '--yes'));
  if (machine.run('sh', '-c', 'cat src/* | grep -c first').trim() !== `${FILES}`) throw new Error('Not all came back.');
  machine.command('redo', '--yes');
  machine.command('flush');
  return { preview, whole };
}

/** Each call is uploaded by itself, as it is when a model thinks between calls. */
async function editCall(machine: Machine, files: number[], text: string): Promise<string> {
  const call = { tool: 'edit', input: { paths: files.map((file) => `src/${file}`) }, session: 'bench' };
  const { id } = await machine.guard.before(call);
  for (const file of files) edit(machine, file, text);
  await machine.guard.after(call);
  await machine.guard.flush();
  return id;
}

function edit({ cwd }: Machine, file: number, text: string): void {
  fs.writeFileSync(`${cwd}/src/${file}`, `${text} of file ${file}\n`);
}

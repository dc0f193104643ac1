import { describe, expect, it } from 'vitest';
import { files } from '../../../../../sdk/kinds/files/index.ts';
import { openDoor } from '../../../../../sdk/system/doors/open.ts';
import { becomeOrdinaryUser } from '../../../../support/ordinary-user.ts';
import { type World, world } from '../../../../support/world.ts';

/** The stamp of each item that a snapshot of the working folder leaves out. */
async function stamps(here: World) {
  const door = openDoor(here);
  const never = { paths: ['*.pem'], tables: [], hosts: [] };
  const limits = { never, ownFolder: `${here.root}/own`, home: here.home, maxItemBytes: 100 };
  const scope = await files.resolve({ paths: [{ path: here.cwd, recursive: true }] }, door, limits);
  const found: Record<string, string | undefined> = {};
  for await (const item of files.read(scope, door)) {
    if ('gap' in item && !item.prefix) found[item.key.slice(here.cwd.length + 1)] = item.stamp;
  }
  return found;
}

describe('a file that is left out', () => {
  it('has a stamp that differs only once the file has changed', async () => {
    const here = world();
    here.sh('seq 1000 >large; echo a >key.pem; echo a >shut; chmod 200 shut');
    becomeOrdinaryUser(here);
    const first = await stamps(here);
    expect(first).toEqual({ 'key.pem': expect.any(String), large: expect.any(String), shut: expect.any(String) });
    expect(await stamps(here)).toEqual(first);

    here.sh('seq 1000 | rev >large; echo b >key.pem; echo b >shut');
    const second = await stamps(here);
    expect(Object.keys(first).filter((name) => second[name] === first[name])).toEqual([]);
  });
});

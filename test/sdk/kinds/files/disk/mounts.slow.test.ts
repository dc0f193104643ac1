import { describe, expect, it } from 'vitest';
import { quote } from '../../../../../shared/shell/quote.ts';
import { canMount } from '../../../../support/mounts.ts';
import { CLI, world } from '../../../../support/world.ts';

/** Runs a script, in which `u` is the built command, with mounts of its own. */
function withMounts(script: string): string {
  const command = `u() { ${process.execPath} ${CLI} "$@"; }; trap 'u stop >/dev/null' EXIT; ${script}`;
  return world().sh(`unshare --mount bash -c ${quote(command)}`);
}

describe.skipIf(!canMount())('a mount inside a deleted folder', () => {
  it.each(['rm -rf site', 'rm -rf site ../data/sub'])(
    'stays in its place, and is filled again after `%s`',
    (command) => {
      const output =
        withMounts(`mkdir -p 'site/my data' ../data/sub; echo rows >../data/sub/a; mount --bind ../data 'site/my data'
      u run -- ${command} 2>/dev/null; ls -A ../data; echo later >../data/b
      u undo --yes >&2; echo $?; cat ../data/sub/a 'site/my data/b'`);
      expect(output).toBe('0\nrows\nlater\n');
    },
  );

  it("stops the call if it shows the kernel's state", () => {
    const output = withMounts(
      'mkdir -p root/pts; mount -t devpts -o newinstance none root/pts; u run --json -- rm -rf root || :',
    );
    expect(JSON.parse(output.slice(output.indexOf('{')))).toMatchObject({
      gaps: [{ code: 'unsupported', blocking: true }],
    });
  });
});

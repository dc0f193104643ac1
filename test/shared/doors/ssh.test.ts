import { describe, expect, it } from 'vitest';
import { sshRefusal } from '../../../shared/doors/ssh.ts';
import { planOn } from '../../support/planner.ts';

const refusal = (options: string[], host = 'me@box') => sshRefusal({ via: 'ssh', host, options });

describe('the ssh options of a capture', () => {
  it.each([
    [['-4', '-p', '22', '-l', 'me', '-i', '/a key', '-J', 'me@jump:22,other', '-F', '/dev/null']],
    [['-o', 'Port 22', '-o', 'identityfile = ~/key', '-o', 'PasswordAuthentication=no']],
  ])('may be %j', (options) => expect(refusal(options)).toBeUndefined());

  it.each([
    [['-F', 'config']],
    [['-E', 'log']],
    [['-L', '80:localhost:80']],
    [['-oProxyCommand=tool']],
    [['-o', '"ProxyCommand" tool']],
    [['-o', 'KnownHostsCommand=tool']],
    [['-o', 'PKCS11Provider=library.so']],
    [['-o', 'StrictHostKeyChecking=no']],
    [['-o', 'User=$(tool)']],
    [['-o', 'Port=22\nProxyCommand=tool']],
    [['-J', '-oProxyCommand=tool']],
    [['-p']],
  ])('may not be %j', (options) => {
    expect(refusal(options)).toMatch(/^a backup does not use/);
    expect(refusal(options)).not.toContain('tool');
  });

  it.each(['-oProxyCommand=tool', '`tool`', 'a b', ''])('may not go to %j', (host) => {
    expect(refusal([], host)).toBeDefined();
  });

  it('leave out what the way there does not need', () => {
    const command = 'ssh -A -L 80:a:80 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p 22 box rm a';
    expect(planOn(command).steps[0].door).toEqual([{ via: 'ssh', host: 'box', options: ['-p', '22'] }]);
  });

  it.each(['ssh -F config box rm a', 'scp -F config a box:b'])('stop %s with a gap', (command) => {
    expect(planOn(command)).toMatchObject({ steps: [], gaps: [{ code: 'unreachable', blocking: true }] });
  });
});

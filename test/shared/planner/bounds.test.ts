import { expect, test } from 'vitest';
import { shellForm } from '../../../shared/kinds/command/commands.ts';
import { Bounds } from '../../../shared/planner/bounds.ts';
import { expand } from '../../../shared/protocol/planning/words.ts';
import { scratch } from '../../support/scratch.ts';

const env = { HOME: '/home/dev', API: 'https://api.example.com/v2', API_TOKEN: 'abc123def456ghi', OTHER: 'x' };
const bounds = (command) => new Bounds({ tool: 'shell', input: { command }, cwd: '/home/dev/app' }, env);
const CALL = 'crm --url "$API" --auth "$API_TOKEN" --config ~/.crm/token.json drop 7';

test.each([
  [['curl', '-s', '${API}/people/7']],
  [['curl', '-H', 'Authorization: Bearer ${API_TOKEN}', 'https://API.example.com:443/other']],
  [['cat', '~/.crm/token.json', '.env.example', 'src/tokenizer.ts']],
  [['find', '~/.crm', '-maxdepth', '2', '-name', '*.db']],
  [['grep', '-n', 'secret', 'notes.md']],
])('allows %j', (argv) => expect(bounds(CALL).refuseProbe(argv)).toBeUndefined());

test.each([
  [['sh', '-c', 'cat notes']],
  [['/bin/cat', 'notes']],
  [['printenv']],
  [['tail', '-f', 'log']],
  [['find', '.', '-exec', 'cat', '{}', ';']],
  [['find', '.', '-name', 'x', '-delete']],
  [['grep', '-f', '/home/dev/.netrc', 'notes']],
  [['cat', '../.ssh/../.ssh/config']],
  [['cat', '/home/dev/.NETRC']],
  [['cat', '/proc/self/environ']],
  [['head', '-c', '9', '--', '.env.local']],
  [['curl', 'http://api.example.com/']],
  [['curl', 'https://api.example.com:8443/']],
  [['curl', 'https://api.example.com.example.net/']],
  [['curl', 'https://api.example.com@example.net/']],
  [['curl', String.raw`https://api.example.com\@example.net/`]],
  [['curl', '${API}', 'https://example.net/']],
  [['curl', 'file:///home/dev/.netrc']],
  [['curl', '-L', '${API}']],
  [['curl', '-n', '${API}']],
  [['curl', '-x', 'example.net', '${API}']],
  [['curl', '-H', '@/home/dev/.netrc', '${API}']],
  [['curl', '-H', 'Host: example.net', '${API}']],
  [['curl', '${API}/${OTHER}']],
  [['ls', '/tmp/${API_TOKEN}']],
])('refuses %j', (argv) => expect(bounds(CALL).refuseProbe(argv)).toEqual(expect.any(String)));

test('takes a host and port from a call that has no URL', () => {
  expect(
    bounds('kv --addr=cache.example.com:8500 rm a').refuseProbe(['curl', 'http://cache.example.com:8500/a']),
  ).toBeUndefined();
  expect(bounds('kv rm a').refuseProbe(['curl', 'http://cache.example.com:8500/a'])).toMatch(/host/);
});

test('the shell form of a command has the same words', () => {
  const machine = scratch();
  machine.env.NAME = 'a b; $(c) *';
  const words = ['', "it's", '$HOME `x` $(y)', '~', '~/a b', 'a~', 'x${NAME}y', '${NAME}', '*', 'a\nb'];
  const printed = machine.sh(shellForm(['printf', String.raw`%s\0`, ...words]));
  expect(printed.split('\0').slice(0, -1)).toEqual(expand(words, machine.env));
});

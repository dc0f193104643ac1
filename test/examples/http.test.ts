import { expect, test } from 'vitest';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { servedService } from '../support/served.ts';
import { runExample } from './run.ts';

const shell = needs('curl', 'install curl') && needs('jq', 'install jq') && 'bash';
const python = needs('python3', 'install Python 3');

test.for([
  ['http.sh', shell],
  ['http_client.py', python],
])('%s ends in a checked undo, under a pattern', async ([name, program], { skip }) => {
  skip(!program);
  const { url, admin } = await servedService();
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  await admin.policy.set({ privacy: { neverCapture: { paths: ['*.pem'] } } });
  const printed = await runExample(scratch(), [program, name], { UNREGRET_URL: url, UNREGRET_TOKEN: token });
  expect(printed).toMatch(
    /^(\w{16}) full \d{7,} bytes\nconflict \S+notes.txt: it was changed after the call\nUndid \1, and the later edit stays\.\n$/,
  );
});

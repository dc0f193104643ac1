import fs from 'node:fs';
import { ownFolder } from '../../../system/home.ts';
import { whileLocked } from '../../../system/service/sign-in/renewal.ts';
import { readSaved, signInFile } from '../../../system/service/sign-in/saved.ts';
import { command } from '../../command.ts';
import { serviceUrl } from '../../service-url.ts';

export default command({
  usage: `logout [--url URL]
    Forgets this machine's sign-in. Its keys, and backups that wait to be uploaded, stay for the next one.`,
  options: { url: { type: 'string' } },
  async run({ env, flags, output }) {
    const url = serviceUrl(env, flags.url);
    const file = signInFile(ownFolder(env), url);
    const member = readSaved(file)?.member;
    if (member === undefined) return output.result({ url }, `Nobody is signed in to ${url} here.`);
    await whileLocked(file, async () => fs.rmSync(file, { force: true }));
    output.result({ url, member }, `${member} is signed out. Nothing is backed up until \`unregret login\`.`);
  },
});

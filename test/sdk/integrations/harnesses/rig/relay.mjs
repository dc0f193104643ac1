// relay.mjs FOLDER COMMAND...: runs a command while each Unix socket FOLDER/PORT is reached at that port of loopback.
// Those sockets are the only ways out of the network namespace. The scripted model is behind one of them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { pipeline } from 'node:stream';

const [folder, program, ...args] = process.argv.slice(2);
for (const port of fs.readdirSync(folder)) {
  const server = net.createServer((client) => pipeline(client, net.connect(`${folder}/${port}`), client, () => {}));
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
}
spawn(program, args, { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));

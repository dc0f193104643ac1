// relay.mjs PORT SOCKET COMMAND...: runs a command while loopback's PORT leads to a Unix socket.
// That socket is the only way out of the network namespace, and the scripted model is behind it.
import { spawn } from 'node:child_process';
import net from 'node:net';
import { pipeline } from 'node:stream';

const [port, socket, program, ...args] = process.argv.slice(2);
net
  .createServer((client) => pipeline(client, net.connect(socket), client, () => {}))
  .listen(Number(port), '127.0.0.1', () => {
    spawn(program, args, { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));
  });

// The other end of worker.mjs: runs scripts in this folder, for whoever has SHELL_SECRET.
// It listens on loopback, at PORT. Put it behind a tunnel or a container's binding.
import { spawn } from 'node:child_process';
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

const { SHELL_SECRET, PORT, ...env } = process.env;
if (!SHELL_SECRET) throw new Error('Set SHELL_SECRET.');
const digest = (header = '') => createHash('sha256').update(header).digest();
const endings = new Map();

async function serve(request, response) {
  if (!timingSafeEqual(digest(request.headers.authorization), digest(`Bearer ${SHELL_SECRET}`))) {
    return response.writeHead(401).end();
  }
  if (request.method === 'GET') {
    const ending = endings.get(request.url);
    endings.delete(request.url);
    return response.end(JSON.stringify(await ending));
  }
  const length = Number(request.headers['script-bytes']);
  let script = request.read(length);
  while (script === null) script = await once(request, 'readable').then(() => request.read(length));

  const child = spawn('sh', ['-c', script.toString()], { env });
  const ending = Promise.all([once(child, 'close'), text(child.stderr)]);
  endings.set(
    request.url,
    ending.then(([[status], stderr]) => ({ status: status ?? 128, stderr })),
  );
  // A script need not read its input.
  request.pipe(child.stdin).on('error', () => request.resume());
  child.stdout.pipe(response).on('close', () => response.writableEnded || child.kill());
}

http
  .createServer((request, response) => serve(request, response).catch(() => response.destroy()))
  .listen(PORT, '127.0.0.1');

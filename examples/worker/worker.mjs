// A Worker protects commands that run on another machine, which serves shell.mjs.
// POST /run takes {command}, and POST /undo takes undo's options. Both need SHELL_SECRET as a bearer token.
import { createGuard, Stopped } from 'unregret-sdk';

/** The script's length is a header, and its input follows it in the body. Its status is asked for afterwards. */
function remoteShell(url, secret) {
  return async (script, { stdin, signal }) => {
    const [id, bytes] = [crypto.randomUUID(), new TextEncoder().encode(script)];
    const headers = { authorization: `Bearer ${secret}`, 'script-bytes': String(bytes.length) };
    const body = ReadableStream.from(
      (async function* () {
        yield bytes;
        yield* stdin ?? [];
      })(),
    );
    const reply = await fetch(`${url}/${id}`, { method: 'POST', headers, body, signal });
    if (!reply.ok) throw new Error(`The shell answered ${reply.status}.`);
    const ended = fetch(`${url}/${id}`, { headers, signal }).then((end) => end.json());
    const stderr = (async function* () {
      yield new TextEncoder().encode((await ended).stderr);
    })();
    return { stdout: reply.body, stderr, status: ended.then(({ status }) => status) };
  };
}

export default {
  async fetch(request, env) {
    if (request.method === 'GET') return new Response('POST /run or /undo\n');
    if (!env.SHELL_SECRET || request.headers.get('authorization') !== `Bearer ${env.SHELL_SECRET}`) {
      return new Response(null, { status: 401 });
    }
    // `env` has UNREGRET_URL and UNREGRET_TOKEN. With UNREGRET_KEY, no key is kept where the agent's commands run.
    const guard = createGuard({ env, exec: remoteShell(env.SHELL_URL, env.SHELL_SECRET) });
    const body = await request.json();
    try {
      return Response.json(await (request.url.endsWith('/undo') ? guard.undo(body) : guard.run(body.command)));
    } catch (error) {
      if (error instanceof Stopped) return Response.json(error.protection, { status: 409 });
      throw error;
    }
  },
};

import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Api } from '../../../../sdk/kinds/http/api.ts';
import { openDoor } from '../../../../sdk/system/doors/open.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import { needs } from '../../../support/programs.ts';
import { freePort, startProgram } from '../../../support/server-program.ts';
import { world } from '../../../support/world.ts';

const CURL = 'curl -sf -H "Authorization: Bearer $API_TOKEN" -H "Content-Type: application/json"';
const STATE = `${CURL} "$API/pages?size=99" | jq -cS '.[] | del(.id, .updated_at)' | LC_ALL=C sort`;

describe.skipIf(!needs('curl', 'apt-get install curl') || !needs('jq', 'apt-get install jq'))(
  'an API that no rule knows',
  () => {
    let server: Awaited<ReturnType<typeof startProgram>>;
    beforeAll(async () => {
      const script = path.resolve(import.meta.dirname, '../../../support/rest-server.mjs');
      server = await startProgram({
        command: (port) => [process.execPath, script, `${port}`],
        env: {},
        readyPath: '/control',
      });
    });
    afterAll(() => server?.stop());

    const control = async (method, quirks) =>
      (
        await fetch(`${server.url}/control`, {
          method,
          body: quirks && JSON.stringify(quirks),
          headers: { connection: 'close' },
        })
      ).json();

    async function given(here = world(), quirks = {}) {
      await control('PUT', quirks);
      Object.assign(here.env, { API: server.url, API_TOKEN: 'tok_0123456789' });
      here.sh(
        String.raw`for n in 1 2 3; do ${CURL} $API/pages -d '{"title":"page '$n'","body":"a \\ é","meta":{"a":1}}'; done`,
      );
      return here;
    }
    const statuses = async (here, options = {}) => (await here.guard.undo(options)).items.map(({ status }) => status);
    const protect = (here, command) => here.guard.before({ tool: 'shell', input: { command } });

    driverSuite({
      light: true,
      kind: 'http',
      given,
      call: `${CURL} -X PUT $API/pages/2 -d '{"title":"renamed"}' && ${CURL} -X DELETE $API/pages/3`,
      state: `${STATE} | grep -v later`,
      traces: `${CURL} "$API/pages?size=99"`,
      later: { work: `${CURL} $API/pages -d '{"title":"later"}'`, stays: `${STATE} | grep -q later` },
      cutOff: () => control('PATCH', { refuses: ['GET'] }),
    });

    it('follows a resource to its new id, for an older backup and for a second undo', async () => {
      const here = await given(world(), { wraps: true });
      const before = here.sh(STATE);
      await here.call(`${CURL} -X PATCH $API/pages/1 -d '{"title":"x","extra":true}'`);
      const { id } = await here.call(`${CURL} -X DELETE $API/pages/1`);
      expect(await statuses(here, { session: 'session' })).toEqual(['recreated']);
      expect(here.sh(STATE)).toBe(before);
      await here.guard.undo({ id });
      expect(here.sh(STATE)).toBe(before);
    });

    it('keeps later work in other fields, also where PUT is refused, and reports it in the same field', async () => {
      const here = await given(world(), { refuses: ['PUT'] });
      await here.call(`${CURL} -X PATCH $API/pages/[1-2] -d '{"title":"x"}'`);
      here.sh(
        `${CURL} -X PATCH $API/pages/1 -d '{"body":"later"}'; ${CURL} -X PATCH $API/pages/2 -d '{"title":"later"}'`,
      );
      expect(await statuses(here)).toEqual(['exact', 'conflict']);
      expect(here.sh(`${CURL} $API/pages | jq -r '.[] | .title + "," + .body'`)).toBe('page 1,later\nlater,a \\ é\n');
    });

    it.each([
      `${CURL} -X DELETE $API/pages`,
      `for id in $(${CURL} "$API/pages?size=9" | jq '.[].id'); do ${CURL} -X DELETE "$API/pages/$id"; done`,
    ])('reads every page of a list, and waits when it is told to: %s', async (command) => {
      const here = await given();
      const before = here.sh(STATE);
      await control('PATCH', { busy: 2 });
      expect(await here.call(command)).toMatchObject({ action: 'pass', coverage: 'partial' });
      expect(here.sh(STATE)).toBe('');
      expect(await statuses(here)).toEqual(['recreated', 'recreated', 'recreated']);
      expect(here.sh(STATE)).toBe(before);
    });

    it('puts back bytes, long numbers and layout, and removes what a PUT made', async () => {
      const here = await given();
      const put = 'curl -sf -u dev:pass-word-1 -T';
      here.sh(`head -c 70000 /dev/urandom >a; printf '{ "n": 12345678901234567891 }' >b; echo new >c
      ${put} a $API/files/; ${put} b -H 'Content-Type: application/json' $API/files/`);
      await here.call(`${put} c $API/files/a; curl -X DELETE "$API/files/b?api_key=$API_TOKEN"; ${put} c $API/files/`);
      expect(await statuses(here)).toEqual(['exact', 'exact', 'exact']);
      here.sh(`${CURL} $API/files/a | cmp - a; ${CURL} $API/files/b | cmp - b`);
      expect(here.try(`${CURL} $API/files/c`).status).toBe(22);
    });

    it('finds credentials again at undo, and says which are missing', async () => {
      const here = await given();
      here.sh(String.raw`printf 'user = "dev:pass-word-1"\r\n' >~/.curlrc`);
      await here.call('curl -X DELETE $API/pages/1');
      here.sh('mv ~/.curlrc ~/away');
      expect((await here.guard.undo()).items).toMatchObject([
        { status: 'failed', note: expect.stringContaining('.curlrc') },
      ]);
      here.sh('mv ~/away ~/.curlrc');
      expect(await statuses(here)).toEqual(['recreated']);
    });

    it('stops a call whose resource is kept on another origin, and sends that nothing', async () => {
      const here = await given();
      await control('PATCH', { redirect: server.url.replace('127.0.0.1', 'localhost') });
      expect(await protect(here, `${CURL} -X DELETE $API/pages/1`)).toMatchObject({ action: 'ask', coverage: 'none' });
      expect((await control('GET')).filter(({ host }) => host.startsWith('localhost'))).toEqual([]);
    });

    it('downloads from another origin without credentials, unless policy forbids that host', async () => {
      const here = await given();
      await control('PUT', { redirect: server.url.replace('127.0.0.1', 'localhost') });
      const access = { credentials: [{ as: 'header', name: 'Authorization', value: ['Bearer x'] }] };
      const download = async (never) => {
        const api = await Api.open(server.url, access, { never, remote: true }, openDoor(here));
        return buffer(api.download(`${server.url}/files/a`));
      };
      await expect(download(['LOCALHOST'])).rejects.toMatchObject({ code: 'excluded' });
      expect(await control('GET')).toHaveLength(1);
      await expect(download([])).rejects.toThrow('307');
      const requests = await control('GET');
      expect(new Set(requests.map(({ host, authorization }) => `${host.split(':')[0]} ${authorization}`))).toEqual(
        new Set(['127.0.0.1 Bearer x', 'localhost undefined']),
      );
    });

    it('lets a call go ahead whose local server is not running yet, but not as covered', async () => {
      const { action, coverage } = await protect(world(), `curl -X DELETE 127.0.0.1:${await freePort()}/a/1`);
      expect([action, coverage === 'full']).toEqual(['warn', false]);
    });
  },
);

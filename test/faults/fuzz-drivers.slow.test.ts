import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { BSON } from 'mongodb';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { inject } from '../../sdk/integrations/browser/injection.ts';
import { readProfiles } from '../../sdk/kinds/common/aws/profiles.ts';
import { readJson, writeJson } from '../../sdk/kinds/common/json.ts';
import { writtenPaths } from '../../sdk/kinds/containers/layer.ts';
import { mergeTables } from '../../sdk/kinds/crontab/merge.ts';
import { listConfig } from '../../sdk/kinds/git/config.ts';
import { entries } from '../../sdk/kinds/git/entries.ts';
import { Git } from '../../sdk/kinds/git/program.ts';
import { listRefs } from '../../sdk/kinds/git/refs.ts';
import { listStashes } from '../../sdk/kinds/git/stashes.ts';
import { exchange } from '../../sdk/kinds/http/transport.ts';
import { Cluster } from '../../sdk/kinds/kubernetes/cluster.ts';
import { endpointOf } from '../../sdk/kinds/kubernetes/connect.ts';
import { parseObjects } from '../../sdk/kinds/kubernetes/json.ts';
import { byId, isDerived } from '../../sdk/kinds/kubernetes/objects.ts';
import { contentsOf } from '../../sdk/kinds/kubernetes/releases.ts';
import { metaOf, textOf } from '../../sdk/kinds/kubernetes/saved.ts';
import { accountsOf, loginOf } from '../../sdk/kinds/mail/accounts/index.ts';
import { itemsOf } from '../../sdk/kinds/memory-graph/graph.ts';
import { decode, spell } from '../../sdk/kinds/mongodb/bson.ts';
import { aptIn } from '../../sdk/kinds/packages/apt.ts';
import { conda } from '../../sdk/kinds/packages/conda.ts';
import { npm } from '../../sdk/kinds/packages/npm.ts';
import { python } from '../../sdk/kinds/packages/python.ts';
import { fieldsOf } from '../../sdk/kinds/paired/answer.ts';
import { send } from '../../sdk/kinds/redis/client.ts';
import { definitions } from '../../sdk/kinds/sql/mysql/definitions.ts';
import { mysql } from '../../sdk/kinds/sql/mysql/index.ts';
import { ClientSession } from '../../sdk/kinds/sql/session.ts';
import { Cli } from '../../sdk/kinds/terraform/cli.ts';
import { survey } from '../../sdk/kinds/terraform/folder.ts';
import { sortOut } from '../../sdk/kinds/terraform/hand-over.ts';
import { everyStake, stakesIn } from '../../sdk/kinds/terraform/plan.ts';
import { entriesOf } from '../../sdk/kinds/terraform/state.ts';
import { Secret } from '../../sdk/kinds/vault-kv/secret.ts';
import { collected } from '../../shared/lists.ts';
import { scratch } from '../support/scratch.ts';
import { fuzz } from './rig/fuzz.ts';
import { inFile, printing, put } from './rig/inputs.ts';

const rounds = 500;
/** A driver's own messages. Any other error is one that it did not foresee. */
const refusals = ['Error', 'GapError', 'InvalidInput'];

type Reader = [what: string, sample: string | object, read: (input: Buffer) => unknown];

function eachReads(readers: Reader[]) {
  it.each(readers)('%s', (_, sample, read) =>
    fuzz({ samples: [typeof sample === 'string' ? sample : JSON.stringify(sample, null, 2)], rounds, read, refusals }),
  );
}

describe("mail clients' settings", () => {
  const logIn = (account: object) => async (input: Buffer) => {
    for (const one of await accountsOf(account as never, printing(input))) {
      const { server, alias, secret } = await loginOf(one, printing(input));
      expect(typeof server.host).toBe('string');
      alias?.('inbox');
      await secret();
    }
  };
  eachReads([
    [
      'himalaya',
      `[accounts.a]\ndefault = true\nfolder.aliases = { inbox = "INBOX" } # c\nbackend = { type = "imap", host = "h", port = 993, login = 'me', auth = { type = "password", raw = "p\\u0041" } }\n[accounts.b.backend]\nauth.cmd = ["a", "b"]\n`,
      logIn({ client: 'himalaya', files: ['one', 'two'] }),
    ],
    [
      'netrc',
      '# c\nmachine h login me password "p\\"w"\ndefault\n',
      logIn({ client: 'curl', server: { host: 'h' }, netrc: true }),
    ],
    [
      'mbsync',
      '# c\nIMAPAccount a\nHost h\nPort 1\nUser me\nPass "p\\"w"\nTLSType IMAPS\n\nIMAPStore s\nAccount a\n',
      logIn({ client: 'mbsync', file: 'rc' }),
    ],
    [
      'offlineimap',
      '[DEFAULT]\nssl = no\n[Repository r]\ntype = IMAP\nremotehost: h\nremoteuser = me\nremotepass = 100%%\n',
      logIn({ client: 'offlineimap', file: 'rc' }),
    ],
    [
      'imapfilter',
      `--[[ c ]]\noptions.starttls = false\na = IMAP { server = 'h', port = 1, username = "me", -- d\n password = 'p}' }\n`,
      logIn({ client: 'imapfilter', file: 'rc' }),
    ],
    ['emails-mcp', [{ email: 'me', password: 'p', imap_port: 1 }], logIn({ client: 'emails-mcp', file: 'rc' })],
    [
      'email-mcp',
      '[[accounts]]\nname = "a"\nemail = "me"\npassword = "p"\n[accounts.imap]\nhost = "h"\nport = 1\n',
      logIn({ client: 'email-mcp', name: 'a', origin: {}, variables: {} }),
    ],
  ]);
});

describe('a cluster', () => {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'o', uid: 'u', controller: true };
  const metadata = { name: 'a', namespace: 'n', ownerReferences: [owner], managedFields: [{ manager: 'm' }] };
  const items = [
    { apiVersion: 'batch/v1', kind: 'Job', metadata, status: { conditions: [{ type: 'Complete', status: 'True' }] } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'b' }, data: { a: 'Yg==' }, serial: 2 ** 60 },
  ];
  const manifest =
    '# c\napiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- *a\n---\n';
  const inRecord = (release: Buffer) =>
    contentsOf({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { release: release.toString('base64') } });
  eachReads([
    [
      "kubectl's objects",
      { apiVersion: 'v1', kind: 'List', items },
      (input) => {
        const objects = parseObjects(String(input));
        for (const object of objects) {
          isDerived(object, byId(objects));
          textOf(metaOf(object));
          expect(writeJson(parseObjects(writeJson(object))[0] ?? {})).toBe(writeJson(object));
        }
      },
    ],
    [
      "kubectl's types",
      'configmaps   cm   v1   true   ConfigMap   create,delete,list\njobs   batch/v1   true   Job   [get list]   all\n',
      (input) => new Cluster({ options: [], env: {} }, '', printing(input)).discover(),
    ],
    [
      'a kubeconfig',
      {
        'current-context': 'a',
        contexts: [{ name: 'a', context: { cluster: 'c', user: 'u' } }],
        clusters: [{ name: 'c', cluster: { server: 'https://me@h/' } }],
        users: [{ name: 'u', user: { exec: { command: 'aws', args: null } } }],
      },
      (input) => endpointOf({ options: [], env: {} }, printing(input)),
    ],
    ["Helm's record", { manifest, hooks: [{ manifest }] }, inRecord],
    ["Helm's manifest", manifest, (input) => inRecord(Buffer.from(JSON.stringify({ manifest: String(input) })))],
  ]);
  it("Helm's packed record", () =>
    fuzz({ samples: [gzipSync(JSON.stringify({ manifest }))], rounds, read: inRecord, refusals }));
});

describe('Terraform', () => {
  const cli = (input: Buffer) => new Cli({ program: 'tofu', folder: '/', variables: {} }, printing(input));
  const sort = (stakes) => sortOut(stakes, 'tofu', { folder: '/', variables: {}, env: {} });
  const attributes = { bucket: 'b', key: 'k' };
  const resource = { mode: 'managed', type: 'aws_s3_object', name: 'a' };
  eachReads([
    [
      'a state',
      { version: 4, outputs: { a: {} }, resources: [{ ...resource, instances: [{ index_key: 1, attributes }] }] },
      async (input) => sort(everyStake(entriesOf((await cli(input).pull()) ?? {}))),
    ],
    [
      'a plan',
      {
        variables: { r: { value: 'r' } },
        resource_changes: [
          {
            ...resource,
            address: 'a',
            module_address: 'module.m[0]',
            change: { actions: ['delete'], before: attributes, after: null },
          },
        ],
        configuration: {
          provider_config: {
            aws: { expressions: { region: { references: ['var.r'] }, endpoints: [{ s3: { constant_value: 'u' } }] } },
          },
          root_module: {
            module_calls: {
              m: { module: { resources: [{ address: 'aws_s3_object.a', provider_config_key: 'aws' }] } },
            },
          },
        },
      },
      async (input) =>
        sort(
          stakesIn(
            await cli(input).plan({ destroy: true, cwd: '/', options: [] }),
            { passes: () => true } as never,
            new Map(),
          ),
        ),
    ],
    [
      'a backend',
      { backend: { type: 'http', config: { address: 'https://me@h/a', token: 't' } } },
      (input) => survey(cli(Buffer.from(`${input}\n--\n`))),
    ],
    [
      'a configuration',
      '\n--\n# c\nbackend "s3" {\nregion = var.r\ndata "external" "a" {\n',
      (input) => survey(cli(input)),
    ],
  ]);
});

describe("servers' and programs' answers", () => {
  const git = (input: Buffer) => new Git(printing(input), []);
  const secret = (input: Buffer) =>
    new Secret({ variables: {}, mount: 'm/', name: 'a', versioned: true }, printing(input));
  const oid = 'a'.repeat(40);
  const table =
    'CREATE TABLE `t` (\n  `a``` int,\n  PRIMARY KEY (`a`),\n  KEY `k` (`a`),\n  CONSTRAINT `f` FOREIGN KEY (`a`) REFERENCES `u` (`a`)\n) AUTO_INCREMENT=2';
  eachReads([
    [
      'JSON',
      '{"id":12345678901234567890,"a":["\\"1234567890123456789",-1.5]}',
      (input) => writeJson(readJson(z.unknown(), String(input), 'It')),
    ],
    [
      'HTTP',
      'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 401 No\r\nA: b\r\n\r\nHTTP/2 200\r\nLink: <a>\r\nlink: b\r\n\r\nbody',
      async (input) => {
        const { status, body } = await exchange(printing(input), []);
        await buffer(body);
        expect(status).toBeGreaterThanOrEqual(200);
      },
    ],
    ['Redis', '"a\\x41\\"",1,NULL\n', (input) => send({ client: 'redis-cli' }, printing(input), [['GET']])],
    [
      "Vault's data",
      { data: { data: { a: 1 }, metadata: { version: 2 } } },
      (input) => Promise.all([secret(input).data(), secret(input).latest()]),
    ],
    [
      "Vault's metadata",
      {
        data: {
          max_versions: 0,
          cas_required: false,
          delete_version_after: '0s',
          custom_metadata: null,
          current_version: 1,
          versions: { 1: { destroyed: false, deletion_time: '' } },
        },
      },
      (input) => Promise.all([secret(input).history(), secret(input).enginesLimit()]),
    ],
    [
      "an SQL client's rows",
      'r\ta\\tb\t\\\\\nr\tc\n',
      async (input) => {
        const session = new ClientSession(mysql, printing(input), [], '');
        await expect(session.run('')).rejects.toHaveProperty('name', 'Error');
      },
    ],
    [
      "MySQL's tables",
      table,
      (input) => {
        const select = async (_, rest: string) => (rest.includes('.tables') ? [['t', 'BASE TABLE']] : []);
        return definitions({ select, unlessFailed: (read) => read, run: async () => [[String(input)]] } as never);
      },
    ],
    [
      "git's listings",
      `100644 ${oid} 0\ta\0 flags: 8000\n${oid}\0refs/stash@{1 +0000}\0a\0b\0c\nrefs/heads/a ${oid} \na.b\nc\0`,
      async (input) => {
        await collected(entries.read(git(input), { index: true } as never));
        await Promise.all([listRefs(git(input), ['refs/']), listConfig(git(input), [])]);
        await listStashes(git(Buffer.from(`${oid}\n${input}`)));
      },
    ],
    [
      "a container's changes",
      'C /var\nA /var/a b\nD /etc/c\nA /data/d\n',
      (input) => writtenPaths(String(input), { Mounts: [{ Destination: '/data' }], HostConfig: {} } as never),
    ],
    [
      'a crontab',
      'A=1\n# c\n* * * * * a\n@daily b\n',
      (input) => mergeTables('A=1\n@daily a\n@daily b\n', 'A=1\n@daily b\n', String(input)),
    ],
    [
      "dpkg's records",
      'installed\ta:amd64\t1\t\tb (>= 1) | c, d\nPackage: a\nAuto-Installed: 1\n',
      (input) => Array.from(aptIn(String(input)), ({ needs }) => needs()),
    ],
    [
      'a memory graph',
      {
        entities: [{ name: 'a', entityType: 't', observations: ['o'] }],
        relations: [{ from: 'a', to: 'a', relationType: 'r' }],
      },
      (input) => itemsOf(String(input)),
    ],
    [
      "a paired tool's answer",
      { ok: true, data: { title: 'a', labels: [{ name: 'b' }] } },
      (input) =>
        [undefined, { labels: 'data.labels[].name' }].map((fields) =>
          fieldsOf(String(input), { thing: 'issue', fields } as never),
        ),
    ],
  ]);

  it('BSON, which comes back as the same bytes', () => {
    const { Binary, BSONRegExp, Decimal128, Double, Long, ObjectId, Timestamp } = BSON;
    const document = new Map<string, unknown>([
      ['_id', new ObjectId('0'.repeat(24))],
      ['2', [new Double(1), Long.fromInt(2), Decimal128.fromString('1.5'), null, true]],
      ['1', { text: 'é', at: new Date(0), pattern: new BSONRegExp('a', 'i'), stamp: new Timestamp({ t: 1, i: 2 }) }],
      ['never', Long.MAX_VALUE],
      ['bytes', new Binary(Buffer.from('abc'))],
    ]);
    const sample = Buffer.from(BSON.serialize(document));
    // The library cannot make a date of that number, so only its type is changed.
    sample[sample.indexOf('never') - 1] = 9;
    expect(Buffer.from(BSON.serialize(decode(sample)))).toEqual(sample);
    return fuzz({
      samples: [sample],
      rounds: 5000,
      read: (input) => spell(decode(input)),
      refusals: ['BSONError', 'BSONOffsetError'],
    });
  });
});

describe('files on this machine', () => {
  const list = (manager, folder: string) => manager.list({ folder }).map(({ needs }) => needs());
  const files: [file: string, sample: string | object, read: (folder: string) => unknown][] = [
    ['.aws/config', '[profile "a"]\nregion = r\ns3 =\n  style: path\n', (HOME) => readProfiles({ HOME }, HOME)],
    [
      'node_modules/a/package.json',
      { name: 'b', version: '1', dependencies: { c: '1' } },
      (folder) => list(npm, folder),
    ],
    [
      'package-lock.json',
      { packages: { 'node_modules/a': { version: '1', resolved: 'u' } } },
      (folder) => list(npm, folder),
    ],
    [
      'a-1.dist-info/direct_url.json',
      { url: 'u', vcs_info: { vcs: 'git', commit_id: 'c' }, dir_info: {} },
      (folder) => list(python, folder),
    ],
    [
      'a-1.dist-info/METADATA',
      'Requires-Dist: b.c (>1)\nRequires-Dist: d; extra == "e"\n\ntext',
      (folder) => list(python, folder),
    ],
    [
      'conda-meta/a.json',
      { name: 'a', version: '1', build: 'b', url: 'h/c/p/a', depends: ['d >1'] },
      (folder) => list(conda, folder),
    ],
    [
      'playwright.json',
      { browser: { initPage: ['a.ts'] } },
      (cwd) => inject(['--config=playwright.json'], {}, cwd, ''),
    ],
    ['playwright.ini', '[browser]\ninitPage[] = "a.ts"\n', (cwd) => inject(['--config=playwright.ini'], {}, cwd, '')],
  ];
  it.each(files)('%s', (file, sample, read) => {
    const { cwd } = scratch();
    put(`${cwd}/node_modules/a/package.json`, '{"version":"1"}');
    const samples = [typeof sample === 'string' ? sample : JSON.stringify(sample)];
    return fuzz({ samples, rounds, read: inFile(`${cwd}/${file}`, () => read(cwd)) });
  });
});

import { createHash } from 'node:crypto';
import type { JsonObject } from '../common/json.ts';
import type { Content } from '../driver.ts';
import type { Api } from './api.ts';
import type { Body } from './transport.ts';

/** git's names for curl's options. */
const SETTINGS: Record<string, string> = {
  cacert: 'http.sslCAInfo',
  capath: 'http.sslCAPath',
  cert: 'http.sslCert',
  key: 'http.sslKey',
  proxy: 'http.proxy',
  resolve: 'http.curloptResolve',
};

/** Uses only the call's own credentials. They come first on stdin, as settings in pairs of lines. */
const START = `set -e
unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY GIT_INDEX_FILE GIT_NAMESPACE GIT_ASKPASS SSH_ASKPASS
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_TERMINAL_PROMPT=0 GIT_CONFIG_COUNT=0 LC_ALL=C
while IFS= read -r name && [ -n "$name" ] && IFS= read -r value; do
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$name" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$value"
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
done
folder=$(mktemp -d "\${TMPDIR:-/tmp}/unregret-git.XXXXXX")
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' TERM PIPE
cd "$folder"
`;
const LIST = 'git ls-remote --refs --heads --tags -- "$0"';
const SAVE = 'git clone -q --bare --template= -- "$0" copy; git -C copy bundle create -q - --branches --tags';
const PUT_BACK = `cat >bundle; git clone -q --bare --template= bundle copy
git -C copy push -q -- "$0" '+refs/heads/*:refs/heads/*' '+refs/tags/*:refs/tags/*'`;

/** A hosted repository's branches and tags with all their history, over git's own protocol. */
export class GitData {
  constructor(
    private readonly api: Api,
    private readonly url: string,
  ) {
    api.check(url);
  }

  /** Object ids by ref. A repository that is not there has none. */
  async refs(): Promise<JsonObject> {
    const { status, stdout, stderr } = await this.api.door.run(this.#argv(LIST), { input: this.#input() });
    if (status !== 0 && !/repository '.*' not found/.test(stderr)) throw failure(stderr);
    const lines = stdout.toString().split('\n').filter(Boolean);
    return Object.fromEntries(lines.map((line) => line.split('\t').reverse()));
  }

  bundle(refs: JsonObject): Content {
    const stamp = createHash('sha256').update(JSON.stringify(refs)).digest('hex');
    return { stamp, open: () => this.api.door.stream(this.#argv(SAVE), { input: this.#input() }) };
  }

  async push(bundle: Body | undefined): Promise<void> {
    const { status, stderr } = await this.api.door.run(this.#argv(PUT_BACK), { input: this.#input(bundle) });
    if (status !== 0) throw failure(stderr);
  }

  #argv(script: string): string[] {
    return ['sh', '-c', START + script, this.url];
  }

  async *#input(rest?: Body): AsyncIterable<Uint8Array> {
    const { access, credentials } = this.api;
    const transport = (access.transport ?? []).flatMap(({ option, value = '' }) => {
      if (option === 'insecure') return [['http.sslVerify', 'false']];
      return SETTINGS[option] ? [[SETTINGS[option], value]] : [];
    });
    const headers = credentials.flatMap(({ as, name, value }) => {
      // Both services take an API token as a password.
      const token = as === 'query' ? value : /^(?:token|bearer) +(.+)/i.exec(value)?.[1];
      const login = as === 'login' ? value : token && `x-access-token:${token}`;
      if (login) return [`Authorization: Basic ${Buffer.from(login).toString('base64')}`];
      return as === 'header' ? [`${name}: ${value}`] : [];
    });
    const settings = [['http.followRedirects', 'false'], ...transport, ...headers.map((h) => ['http.extraHeader', h])];
    yield Buffer.from(`${settings.flat().join('\n')}\n\n`);
    for await (const piece of rest?.open() ?? []) yield Buffer.from(piece);
  }
}

function failure(stderr: string): Error {
  return new Error(`git: ${/^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? stderr.trim().split('\n').at(-1)}`);
}

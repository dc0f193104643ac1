import { type Arg, textOf } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { HttpCredential } from '../target.ts';
import { secretParts } from './credentials.ts';

export interface GhRepository {
  host: string;
  owner: string;
  name: string;
}

/** gh's order of preference among remotes, where none is set as the default. */
const REMOTES = ['origin', 'github', 'upstream'];

export function defaultHost(run: Invocation): string | undefined {
  const host = run.env('GH_HOST');
  return host === undefined ? undefined : host || 'github.com';
}

/** A host's API base URL, with its final slash. */
export function apiOf(host: string): string {
  if (host === 'github.localhost') return 'http://api.github.localhost/';
  return /^github\.com$|\.ghe\.com$/.test(host) ? `https://api.${host}/` : `https://${host}/api/v3/`;
}

/** The token that gh sends to a host. Undefined if the call sets one that is not known. */
export function tokenFor(run: Invocation, host: string): HttpCredential | undefined {
  const own = apiOf(host).includes('://api.');
  const names = own ? ['GH_TOKEN', 'GITHUB_TOKEN'] : ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];
  const [variable] = names.filter((name) => run.assigned.has(name));
  const token = variable === undefined ? null : run.assigned.get(variable);
  if (token === undefined || run.assigned.has('GH_CONFIG_DIR')) return undefined;
  return {
    as: 'header',
    name: 'Authorization',
    value: ['token ', ...(token ? secretParts(token, run.facts) : [{ gh: host }])],
  };
}

/** The repository that a command names, or else that of `GH_REPO` or of the current folder. */
export function repositoryOf(run: Invocation, named: Arg | undefined): GhRepository | undefined {
  const spelled = named === undefined ? run.env('GH_REPO') : textOf(named);
  if (spelled === undefined) return undefined;
  if (!spelled) return ofFolder(run);
  const [, given, owner, name] = /^(?:([^/]+)\/)?([\w.-]+)\/([\w.-]+)$/.exec(spelled) ?? [];
  const host = owner && (given ?? defaultHost(run));
  return inAddress(spelled) ?? (host && owner && name ? { host: host.toLowerCase(), owner, name } : undefined);
}

/** The repository named by a remote's URL, or by the URL of one of its pages. */
export function inAddress(address: string): GhRepository | undefined {
  const [, host, owner, name] =
    /^https?:\/\/(?:[^/@]*@)?(?:www\.)?([^/]+)\/([\w.-]+)\/([\w.-]+)/.exec(address) ??
    /^(?:ssh:\/\/)?[\w-]+@(?:ssh\.)?([^/:]+)(?::\d+\/|[:/])([\w.-]+)\/([\w.-]+)/.exec(address) ??
    [];
  return host && owner && name ? { host: host.toLowerCase(), owner, name: name.replace(/\.git$/, '') } : undefined;
}

function ofFolder(run: Invocation): GhRepository | undefined {
  const listed = run.output(['git', 'config', '--get-regexp', '^remote[.].*[.](url|gh-resolved)$']);
  const only = run.env('GH_HOST');
  const settings = [...(listed ?? '').matchAll(/^remote\.(.+)\.(url|gh-resolved) (.*)$/gm)];
  const remotes = settings
    .flatMap(([, remote = '', setting, value = '']) => {
      const repository = setting === 'url' ? inAddress(value) : undefined;
      const [, , , resolved] = settings.find((each) => each[1] === remote && each[2] !== 'url') ?? [];
      return repository && repository.host === (only || repository.host) ? [{ remote, repository, resolved }] : [];
    })
    .sort((a, b) => REMOTES.indexOf(b.remote) - REMOTES.indexOf(a.remote));
  const { repository, resolved = '' } = remotes.find((each) => each.resolved) ?? remotes[0] ?? {};
  const [, owner, name] = /([^/]+)\/([^/]+)$/.exec(resolved) ?? [];
  return repository && owner && name ? { ...repository, owner, name } : repository;
}

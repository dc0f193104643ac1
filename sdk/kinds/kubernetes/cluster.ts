import { kubectlClient } from '../../../shared/doors/kubectl.ts';
import { namespaceOptions } from '../../../shared/kinds/kubernetes/commands.ts';
import type { KubeAccess } from '../../../shared/protocol/servers/kubectl.ts';
import type { Door } from '../../system/doors/door.ts';
import { writeJson } from '../common/json.ts';
import { parseObjects } from './json.ts';
import { byId, idAt, type KubeObject, type Objects, type Place, placeOf, typeOf } from './objects.ts';

/** Past this many of one type in one namespace, a list is quicker than a request for each. */
const MOST_FETCHED_SINGLY = 20;
/** A line of `kubectl api-resources --output=wide`: name, short names, version, whether namespaced, kind, verbs. */
const RESOURCE = /^(\S+) +(?:(\S+) +)?(\S+) +(true|false) +(\S+) +(.*)$/gm;
/** Short-lived types, which nothing depends on. */
const FLEETING = /^(Event|Event\.events\.k8s\.io|Lease\.coordination\.k8s\.io)$/;

export interface Resource {
  type: string;
  apiVersion: string;
  kind: string;
  plural: string;
  shortNames: string[];
  namespaced: boolean;
  /** Objects of this type are stored, and worth listing. */
  lasting: boolean;
}

export interface Discovery {
  resources: Map<string, Resource>;
  /** What kubectl said of API groups that did not answer. */
  complaint: string;
}

export interface Listing {
  objects: KubeObject[];
  /** Why some objects are missing, if any are. */
  complaint: string;
}

/** One cluster, through the call's own kubectl. */
export class Cluster {
  #discovery: Promise<Discovery> | undefined;

  constructor(
    readonly access: KubeAccess,
    readonly server: string,
    readonly door: Door,
  ) {}

  /** Returns kubectl's output. Throws its error message. */
  async run(args: readonly string[], input?: string): Promise<string> {
    const { output, complaint } = await this.#attempt(args, input);
    if (complaint) throw new Error(complaint);
    return output;
  }

  /** The types that the server has now. This also renews kubectl's cache of them. */
  discover(): Promise<Discovery> {
    this.#discovery ??= this.#attempt(['api-resources', '--no-headers', '--output=wide']).then(
      ({ output, complaint }) => {
        const resources = Array.from(output.matchAll(RESOURCE), resourceOf);
        if (resources.length === 0) throw new Error(complaint || 'the server has no resource types');
        return { resources: new Map(resources.map((resource) => [resource.type, resource])), complaint };
      },
    );
    return this.#discovery;
  }

  forgetTypes(): void {
    this.#discovery = undefined;
  }

  /** What `kubectl get` finds. A type that the server does not have has no objects. */
  async get(args: readonly string[], input?: string): Promise<KubeObject[]> {
    const { objects, complaint } = await this.#get(args, input);
    if (complaint && !complaint.includes("the server doesn't have a resource type")) throw new Error(complaint);
    return objects;
  }

  /** All that can be listed in one namespace, in every one, or outside any. */
  async everything(where: { namespace: string } | 'namespaces' | 'cluster'): Promise<Listing> {
    const { resources, complaint } = await this.discover();
    const wanted = [...resources.values()].filter((one) => one.lasting && one.namespaced === (where !== 'cluster'));
    const scope = where === 'cluster' ? [] : namespaceOptions(where === 'namespaces' ? { allNamespaces: true } : where);
    const listing = await this.#get([wanted.map(spelling).join(','), ...scope]);
    return { ...listing, complaint: listing.complaint || complaint };
  }

  /** A manifest may give a namespace to an object that has none, so only the server can tell its id. */
  async settle(id: string): Promise<string> {
    const place = placeOf(id);
    const { resources } = await this.discover();
    return resources.get(place.type)?.namespaced === false ? idAt({ ...place, namespace: undefined }) : id;
  }

  /** Fetches the objects with these ids that exist. */
  async fetch(ids: Iterable<string>): Promise<Objects> {
    const { resources, complaint } = await this.discover();
    const wanted = new Set(await Promise.all(Array.from(ids, (id) => this.settle(id))));
    const groups = new Map<string, { resource: Resource; places: Place[] }>();
    for (const place of Array.from(wanted, placeOf)) {
      const resource = resources.get(place.type);
      const group = /\.(.+)/.exec(place.type)?.[1];
      if (!resource && group && complaint.includes(` ${group}/`)) throw new Error(complaint);
      if (!resource || (resource.namespaced && !place.namespace)) continue;
      const key = idAt({ ...place, name: '' });
      if (!groups.has(key)) groups.set(key, { resource, places: [] });
      groups.get(key)?.places.push(place);
    }

    const found: KubeObject[][] = [];
    const items: object[] = [];
    for (const { resource, places } of groups.values()) {
      const { apiVersion, kind } = resource;
      if (places.length > MOST_FETCHED_SINGLY)
        found.push(await this.get([spelling(resource), ...namespaceOptions(places[0] ?? {})]));
      else items.push(...places.map(({ name, namespace }) => ({ apiVersion, kind, metadata: { name, namespace } })));
    }
    if (items.length > 0)
      found.push(await this.get(['--filename=-'], writeJson({ apiVersion: 'v1', kind: 'List', items })));
    return new Map([...byId(found.flat())].filter(([id]) => wanted.has(id)));
  }

  /** The address of an object, or without a name that of its collection, as `--raw` takes it. */
  async pathOf({ type, namespace, name }: Place, apiVersion?: string): Promise<string> {
    const resource = (await this.discover()).resources.get(type);
    if (!resource) throw new Error(`the cluster has no type ${type}`);
    const version = apiVersion ?? resource.apiVersion;
    // `--raw` drops the path of a server's address, as behind Rancher.
    const root = this.server.replace(/^(\w+:\/\/)?[^/]*/, '');
    const below = [...(namespace ? ['namespaces', namespace] : []), resource.plural, ...(name ? [name] : [])];
    return [root, version.includes('/') ? 'apis' : 'api', version, ...below.map(encodeURIComponent)].join('/');
  }

  async #get(args: readonly string[], input?: string): Promise<Listing> {
    const format = ['--output=json', '--show-managed-fields', '--ignore-not-found'];
    const { output, complaint } = await this.#attempt(['get', ...format, ...args], input);
    return { objects: parseObjects(output), complaint };
  }

  async #attempt(args: readonly string[], input?: string): Promise<{ output: string; complaint: string }> {
    // A user's preferences could add options, such as one that makes `delete` ask.
    const { status, stdout, stderr } = await this.door.run([...kubectlClient(this.access), ...args], {
      input,
      env: { KUBERC: 'off' },
    });
    const complaint = status === 0 ? '' : complaintIn(stderr) || `kubectl exited with ${status}`;
    return { output: String(stdout), complaint };
  }
}

/** The unambiguous name of a type, for kubectl. */
export function spelling({ plural, apiVersion }: Resource): string {
  return apiVersion.includes('/') ? `${plural}.${apiVersion.split('/').reverse().join('.')}` : plural;
}

/** kubectl's first few error lines, without its log lines and warnings. */
export function complaintIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() && !/^([IWE]\d{4} |Warning: )/.test(line));
  return lines.slice(0, 3).join(' ') + (lines.length > 3 ? ` (and ${lines.length - 3} more)` : '');
}

function resourceOf([, plural = '', short, apiVersion = '', namespaced, kind = '', verbs = '']: string[]): Resource {
  const type = typeOf({ apiVersion, kind });
  const lasting = /\blist\b/.test(verbs) && /\bdelete\b/.test(verbs) && !FLEETING.test(type);
  const shortNames = short?.split(',') ?? [];
  return { type, apiVersion, kind, plural, shortNames, namespaced: namespaced === 'true', lasting };
}

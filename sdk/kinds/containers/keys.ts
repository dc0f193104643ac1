import { engineHosts } from '../../../shared/doors/engine.ts';
import type { Engine } from '../../../shared/protocol/servers/engine.ts';

/** A volume, a container, or with `path` some of the files that a container wrote. */
export interface Thing {
  kind: 'volume' | 'container';
  name: string;
  path?: string;
}

export function keyOf(engine: Engine, { kind, name, path = '' }: Thing): string {
  return `${[engine.client, ...engineHosts(engine)].map(encodeURIComponent).join('@')}/${kind}/${name}${path}`;
}

export function thingOf(key: string): Thing {
  const [, kind, name = '', ...rest] = key.split('/');
  return { kind: kind as Thing['kind'], name, path: rest.length > 0 ? `/${rest.join('/')}` : undefined };
}

/** For a volume, the options that `volume create` takes. */
export interface ThingMeta {
  options?: string[];
}

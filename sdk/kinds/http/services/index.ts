import type { HttpTarget } from '../../../../shared/kinds/http/target.ts';
import type { Api } from '../api.ts';
import type { Place, Resource, Service } from '../resource.ts';
import { forge } from './forge/index.ts';
import { generic } from './generic.ts';
import { wordpress } from './wordpress/index.ts';

/** The first service that recognises an address wins. The last is the fallback for any address. */
const SERVICES: readonly Service[] = [forge, wordpress, generic];

export async function recognise(target: HttpTarget, api: Api): Promise<Place> {
  for (const service of SERVICES) {
    const place = await service.recognise(target, api);
    if (place) return place;
  }
  throw new Error(`no service knows ${target.url}`);
}

export function topOf(place: Place): Resource {
  const service = SERVICES.find(({ names }) => names.includes(place.service));
  if (!service) throw new Error(`this version does not know the service ${place.service}`);
  return service.top(place);
}

import * as z from 'zod';

const BATCH = /\/batch\/v1\/?$/;
const Requests = z.array(
  z
    .object({ method: z.string().default('POST'), path: z.string().startsWith('/wp/v2/') })
    .nullable()
    .catch(null),
);

/** What a request to WordPress's batch route stands for. `field` gives its list, and is asked only for that route. */
export function batchedRequests(
  address: URL,
  field: () => string | null | undefined,
): { method: string; url: string }[] {
  const route = address.searchParams.get('rest_route');
  if (!BATCH.test(route ?? address.pathname)) return [];
  return listIn(field()).flatMap((inner) => {
    if (!inner) return [];
    const { pathname, searchParams } = new URL(inner.path, address.origin);
    const url = new URL(address);
    if (route === null) url.pathname = url.pathname.replace(BATCH, () => pathname);
    else url.searchParams.set('rest_route', pathname);
    for (const [name, value] of searchParams) url.searchParams.set(name, value);
    return { method: inner.method, url: url.href };
  });
}

function listIn(text: string | null | undefined): z.infer<typeof Requests> {
  try {
    return Requests.parse(JSON.parse(text ?? ''));
  } catch {
    return [];
  }
}

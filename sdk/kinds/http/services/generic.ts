import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { quietly } from '../../../system/errors.ts';
import { GapError } from '../../../system/gap-error.ts';
import { isObject, type JsonObject, object, parseJson, text, without } from '../../common/json.ts';
import type { Json } from '../../driver.ts';
import { type Api, bytesIn, jsonBody, jsonIn, Refusal, type Request } from '../api.ts';
import { changedFields } from '../fields.ts';
import { caveat, type Found, type Parent, type Resource, type Saved, type Service } from '../resource.ts';

const IDS = ['id', '_id', 'uuid'];
/** Top-level fields that servers set themselves. */
const SERVERS_OWN =
  /^(?:_?id|uuid|_rev|_?etag|__v|lock_version|_links|self|(?:last_?)?(?:created|updated|modified)(?:_?(?:at|on|time|date))?)$/i;
/** Revision fields, whose current values a write must repeat. */
const REVISIONS = /^(?:_rev|_?etag|__v|lock_version)$/i;
const JSON_TYPE = 'application/json';

/** Any API in which GET gives what PUT takes. */
export const generic: Service = {
  names: ['generic'],
  top: () => resource,
  async recognise({ method, url, anyMember }, api) {
    const { origin, pathname, search } = new URL(url);
    const [, folder = '', id = '', slash = ''] = /^(.*?)\/([^/]*)(\/?)$/.exec(pathname) ?? [];
    const place = { service: 'generic', base: origin + folder, path: `/${id}`, ending: slash + search, deep: false };
    if (anyMember) {
      const base = `${origin}${folder}/${id}`;
      const unlisted = 'which member it changes is known only when it runs, and there is no list of them';
      if (!isList((await read(api, base, id))?.record)) throw new GapError('unresolved', unlisted);
      return { service: 'generic', base, path: '', deep: true };
    }
    const found = await read(api, url, id);
    if (!found) {
      const message = `${url}: the server shows nothing there, so what the request replaces, if anything, is not saved`;
      return { ...place, gaps: [caveat('opaque', message)] };
    }
    if (method !== 'DELETE') return place;

    const gaps = [caveat('opaque', `${url}: no rule knows what else this server removes with it`)];
    const all = { base: `${origin}${folder}/${id}`, path: '', ending: slash, filter: search, deep: true };
    return { ...place, ...(isList(found.record) && all), gaps };
  },
};

const resource: Resource = {
  async list({ api, url, scope: { ending = '', filter = '' } }) {
    const all = await api.list(url + ending + filter);
    return all.map((record) => ({ id: idOf(record), fields: fieldsOf(record), record, byFields: true }));
  },

  get: (parent, id) => read(parent.api, addressOf(parent, id), id),

  async create(parent, saved, id) {
    const { api, url, scope } = parent;
    const whole = await requestFor(saved);
    if (await accepted(api, 'PUT', addressOf(parent, id), whole, saved.meta.byFields)) return { id };

    const headers = { 'Content-Type': JSON_TYPE };
    const post = (value: Json) => api.demand('POST', url + (scope.ending ?? ''), { headers, body: jsonBody(value) });
    // Some servers keep an id that they are given, and others refuse one.
    const reply = await post(documentOf(saved)).catch((error) => {
      if (error instanceof Refusal && [400, 409, 422].includes(error.status)) return post(saved.meta.fields);
      throw error;
    });
    const answer = await jsonIn(reply).catch(() => null);
    const made =
      idOf(object(unwrapped(answer))) || /([^/\s?]+)\/?(?:\?.*)?$/.exec(reply.headers.get('location') ?? '')?.[1];
    return { id: made ?? id };
  },

  async update(present, changed, saved) {
    const { api, scope, parent, id, record } = present;
    const url = addressOf(parent, id);
    const revision = without(object(record), (name) => !REVISIONS.test(name));
    const etag = present.content?.stamp;
    const condition: Request['headers'] = etag ? { 'If-Match': etag } : {};
    const patch = (): Request => ({
      headers: { ...condition, 'Content-Type': JSON_TYPE },
      body: jsonBody({ ...mergePatch(present.fields, changed), ...revision }),
    });
    const patchable = isObject(record) && isObject(saved.meta.record);
    // A PATCH cannot always take a field away, and a PUT may be more than the server allows.
    const patched = scope.method === 'PATCH' && patchable && (await accepted(api, 'PATCH', url, patch(), true));
    const now = patched ? await read(api, url, id) : present;
    if (patched && isDeepStrictEqual(now?.fields, saved.meta.fields)) return;

    const request = await requestFor(saved, object(now?.record));
    const headers = { ...request.headers, ...(now?.content?.stamp && { 'If-Match': now.content.stamp }) };
    if ((await accepted(api, 'PUT', url, { ...request, headers }, patchable)) || patched) return;
    await (await api.demand('PATCH', url, patch())).body.return(undefined);
  },

  remove: ({ api, parent, id }) => api.send('DELETE', addressOf(parent, id)),
};

function isList(record: Json | undefined): boolean {
  return Array.isArray(record) && record.every((each) => idOf(object(each)));
}

function addressOf({ url, scope }: Parent, id: string): string {
  return `${url}/${id}${scope.ending ?? ''}`;
}

/** JSON is compared by its fields, and anything else by its bytes. */
async function read(api: Api, url: string, id: string): Promise<Found | undefined> {
  const reply = await api.find(url);
  if (!reply) return undefined;
  const type = reply.headers.get('content-type') ?? '';
  const etag = reply.headers.get('etag');
  const stamp = etag?.startsWith('"') ? etag : undefined;
  const bytes = /^application\/(?:[\w.-]+\+)?json\b/i.test(type) ? await bytesIn(reply.body) : undefined;
  await reply.body.return(undefined);
  const document = bytes && isUtf8(bytes) ? parsed(bytes) : undefined;
  if (!bytes || document === undefined)
    return { id, fields: { type }, content: { open: () => api.download(url), stamp } };
  const record = unwrapped(document);
  return { id, fields: fieldsOf(record), record, byFields: true, content: { open: () => [bytes], stamp } };
}

function parsed(bytes: Buffer): Json | undefined {
  return quietly(() => parseJson(bytes.toString()));
}

/** Many APIs answer with `{"data": {…}}` and take the object bare. JSON:API, which has `attributes`, takes it wrapped. */
function unwrapped(document: Json): Json {
  const inner = object(object(document).data ?? object(document).result);
  return !idOf(object(document)) && idOf(inner) && !inner.attributes ? inner : document;
}

function idOf(record: JsonObject): string {
  return encodeURIComponent(IDS.map((name) => text(record[name])).find(Boolean) ?? '');
}

/** A document that is no object is the one field `value`. */
function fieldsOf(record: Json): JsonObject {
  return isObject(record) ? without(record, (name) => SERVERS_OWN.test(name)) : { value: record };
}

function documentOf({ meta: { fields, record } }: Saved, now: JsonObject = {}): Json {
  if (!isObject(record)) return fields.value ?? null;
  const own = without(record, (name) => !SERVERS_OWN.test(name) || REVISIONS.test(name));
  return { ...own, ...without(now, (name) => !REVISIONS.test(name)), ...fields };
}

/** Sends the saved bytes unchanged if they need no edit, so that a JSON file keeps its layout. */
async function requestFor(saved: Saved, now?: JsonObject): Promise<Request> {
  const { content, meta } = saved;
  if (!meta.byFields) return { headers: { 'Content-Type': text(meta.fields.type) }, body: content };
  const document = documentOf(saved, now);
  const bytes = content && (await bytesIn(content.open()));
  const body = bytes && isDeepStrictEqual(parsed(bytes), document) ? content : jsonBody(document);
  return { headers: { 'Content-Type': JSON_TYPE }, body };
}

/** RFC 7386: `null` takes a field away, at any depth. */
function mergePatch(from: JsonObject, changed: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(changed).map(([name, value = null]) => {
      const old = from[name];
      if (!isObject(old) || !isObject(value)) return [name, value];
      return [name, { ...value, ...mergePatch(old, changedFields(old, value)) }];
    }),
  );
}

/** False if the server does not take this way of writing and there is `another` to try. */
async function accepted(api: Api, method: string, url: string, request: Request, another = false): Promise<boolean> {
  try {
    for await (const _ of (await api.demand(method, url, request)).body);
    return true;
  } catch (error) {
    if (another && error instanceof Refusal && [400, 404, 405, 410, 415, 422, 501].includes(error.status)) return false;
    throw error;
  }
}

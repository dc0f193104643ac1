import { randomUUID } from 'node:crypto';
import { type JsonObject, object, objects, pick, text } from '../../../common/json.ts';
import { jsonIn } from '../../api.ts';
import type { Found, Parent, Present, Resource, Saved } from '../../resource.ts';
import { isGitea, listAll, repositoryOf, webRoot } from './rest.ts';

/** The files of a release, and in Gitea also those of an issue or a comment. `owner` gives their parent's address. */
export function assets(owner: (parent: Parent) => string = ({ url }) => url): Resource {
  const addressOf = ({ parent, id }: Present): string =>
    isGitea(parent) ? `${owner(parent)}/assets/${id}` : `${repositoryOf(parent)}/releases/assets/${id}`;
  return {
    async list(parent) {
      const listed = object(parent.record).assets;
      const records = isGitea(parent) || !listed ? objects(listed) : await listAll(parent, `${parent.url}/assets`);
      return records.map((record) => found(parent, record));
    },
    async create(parent, saved) {
      const made = await (isGitea(parent) ? attach(parent, owner(parent), saved) : upload(parent, saved));
      const ofRelease = 'tag_name' in object(parent.record);
      return { id: text(made.id), note: ofRelease ? undefined : 'links in the text still have its old address' };
    },
    update: (present, changed) => present.api.send('PATCH', addressOf(present), pick(changed, 'name label')),
    remove: (present) => present.api.send('DELETE', addressOf(present)),
  };
}

function found(parent: Parent, record: JsonObject): Found {
  const id = text(record.id);
  const size = Number(record.size);
  const url = isGitea(parent)
    ? `${webRoot(parent)}/attachments/${encodeURIComponent(text(record.uuid))}`
    : `${repositoryOf(parent)}/releases/assets/${id}`;
  const open = (): AsyncIterable<Buffer> => parent.api.download(url, size, { Accept: 'application/octet-stream' });
  // An asset's bytes never change.
  const content = { open, size, stamp: `${url} ${text(record.created_at)} ${size}` };
  const fields = { ...pick(record, 'name size'), ...(record.label ? { label: record.label } : {}) };
  return { id, fields, record, content };
}

async function attach({ api }: Parent, owner: string, { meta, content }: Saved): Promise<JsonObject> {
  const boundary = randomUUID();
  const name = encodeURIComponent(text(meta.fields.name));
  const head = Buffer.from(
    `--${boundary}\r\nContent-Disposition: form-data; name="attachment"; filename="${name}"\r\n\r\n`,
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  async function* open(): AsyncIterable<Uint8Array> {
    yield head;
    yield* content?.open() ?? [];
    yield tail;
  }
  const body = { size: head.length + (content?.size ?? 0) + tail.length, open };
  const headers = { 'Content-Type': `multipart/form-data; boundary=${boundary}` };
  return object(await jsonIn(await api.demand('POST', `${owner}/assets?name=${name}`, { headers, body })));
}

/** github.com takes uploads at a host of their own. An enterprise server takes them at its one host. */
async function upload(parent: Parent, { meta, content }: Saved): Promise<JsonObject> {
  const release = parent.url.includes('/api/v3/repos/')
    ? parent.url.replace('/api/v3/repos/', '/api/uploads/repos/')
    : parent.url.replace('://api.', '://uploads.');
  const url = `${release}/assets?name=${encodeURIComponent(text(meta.fields.name))}`;
  const headers = { 'Content-Type': text(object(meta.record).content_type) || 'application/octet-stream' };
  return object(await jsonIn(await parent.api.demand('POST', url, { headers, body: content, sibling: true })));
}

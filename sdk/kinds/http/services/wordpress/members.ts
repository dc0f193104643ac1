import { withQuery } from '../../../../../shared/protocol/address.ts';
import { isObject, type JsonObject, object, pick, text, without } from '../../../common/json.ts';
import { jsonIn } from '../../api.ts';
import { type Found, idAt, type Parent, type Resource } from '../../resource.ts';

/** Only this context gives text as it was written, before filters and shortcodes. */
export const RAW = 'context=edit';
export const ANY_STATUS = '&status=publish,future,draft,pending,private,trash';

const SERVERS_OWN = new Set(
  `id guid link type modified modified_gmt date permalink_template generated_slug class_list count taxonomy _links
   author_avatar_urls avatar_urls media_type mime_type media_details source_url missing_image_sizes filename filesize
   registered_date capabilities extra_capabilities yoast_head yoast_head_json`.split(/\s+/),
);

export function found(record: JsonObject): Found {
  // An unpublished post's date is the time of its last edit.
  const floating = record.status === 'draft' || record.status === 'pending';
  const own = without(record, (name) => SERVERS_OWN.has(name) || (floating && name === 'date_gmt'));
  const fields = Object.entries(own).map(([name, value]) => [
    name,
    isObject(value) && 'raw' in value ? value.raw : value,
  ]);
  return { id: text(record.id), fields: Object.fromEntries(fields), record };
}

export function root({ scope }: Parent): string {
  return scope.base.slice(0, scope.base.lastIndexOf('/'));
}

export function commentsOn(site: Parent, id: string): Promise<JsonObject[]> {
  return site.api.list(withQuery(`${root(site)}/comments`, `${RAW}&per_page=100&status=any&post=${id}`));
}

/** On creation WordPress rejects an empty author, template or post, and the status `trash`. */
function creatable(fields: JsonObject): JsonObject {
  const unset = (name: string): boolean => !fields[name];
  const trashed = fields.status === 'trash' ? { status: 'draft' } : {};
  return { ...without(fields, (name) => /^(?:author\w*|template|post)$/.test(name) && unset(name)), ...trashed };
}

export const plain = {
  async list({ api, url }) {
    const status = /\/(?:posts|pages)$/.test(url) ? ANY_STATUS : '';
    return (await api.list(withQuery(url, `${RAW}&per_page=100${status}`))).map(found);
  },
  get: ({ api, url }, id) => api.get(withQuery(`${url}/${id}`, RAW)).then((record) => record && found(record)),
  create: async ({ api, url }, { meta }) => ({ id: text((await api.send('POST', url, creatable(meta.fields))).id) }),
  async update({ api, url, fields }, changed, { meta }) {
    const { status, ...rest } = changed;
    const trashing = status === 'trash';
    // Trashing and untrashing a post change its slug, and a draft's date is not the published one, so send both.
    const along = status && !trashing ? { status, ...pick(meta.fields, 'slug date_gmt') } : {};
    const edit = { ...without(rest, (name) => trashing && name === 'slug'), ...along };
    if (Object.keys(edit).length > 0) await api.send('POST', url, edit);
    if (trashing && fields.status !== 'trash') await api.send('DELETE', url);
  },
  remove: ({ api, url }) => api.send('DELETE', withQuery(url, 'force=true')),
} satisfies Resource;

/** A reply's `parent` is compared by the id that the backup has for it. */
const comments: Resource = {
  async list(post) {
    if (!('comment_status' in object(post.record))) return [];
    return (await commentsOn(post, post.path.slice(1))).map((record) => {
      const { id, fields } = found(record);
      const parent = Number(idAt(post.moves.saved(`${post.path}/comments/${text(record.parent)}`)) ?? record.parent);
      return { id, record, fields: { ...without(fields, (name) => name === 'post'), parent } };
    });
  },
  async create(post, { meta }) {
    const { api, moves, path } = post;
    const moved = idAt(moves.now(`${moves.saved(path) ?? path}/comments/${text(meta.fields.parent)}`));
    const wanted = {
      ...creatable(meta.fields),
      post: Number(path.slice(1)),
      parent: Number(moved ?? meta.fields.parent),
    };
    return { id: text((await api.send('POST', `${root(post)}/comments`, wanted)).id) };
  },
  async update(comment, changed) {
    // This status is derived from the post, and cannot be set.
    const edit = without(changed, (name) => name === 'status' && changed.status === 'post-trashed');
    if (Object.keys(edit).length > 0) await comment.api.send('POST', `${root(comment)}/comments/${comment.id}`, edit);
  },
  remove: (comment) => comment.api.send('DELETE', withQuery(`${root(comment)}/comments/${comment.id}`, 'force=true')),
};

export const posts: Resource = {
  ...plain,
  async create(site, saved) {
    const { fields } = saved.meta;
    // Open comments so that the saved ones can be recreated. They are closed again afterwards.
    const open = fields.comment_status ? { comment_status: 'open' } : {};
    const { id } = await plain.create(site, { ...saved, meta: { fields: { ...fields, ...open } } });
    return { id, note: 'comment_status' in fields ? 'its revisions are only in the backup' : undefined };
  },
  children: { comments },
  history: async ({ api, url }) => ({
    revisions: await api.list(withQuery(`${url}/revisions`, `${RAW}&per_page=100`)),
  }),
};

export function withFile({ api }: Parent, item: Found): Found {
  const { source_url, media_details } = object(item.record);
  const size = Number(object(media_details).filesize) || undefined;
  return { ...item, content: { open: () => api.download(text(source_url), size), size } };
}

export const media = {
  ...plain,
  list: async (library) => (await plain.list(library)).map((item) => withFile(library, item)),
  get: (library, id) => plain.get(library, id).then((item) => item && withFile(library, item)),
  async create({ api, url }, { meta, content }) {
    const { source_url, mime_type } = object(meta.record);
    const name = text(source_url).replace(/^.*\/|["\\]/g, '');
    const headers = { 'Content-Type': text(mime_type), 'Content-Disposition': `attachment; filename="${name}"` };
    const made = object(await jsonIn(await api.demand('POST', url, { headers, body: content })));
    const note = made.source_url === source_url ? undefined : `its file is ${text(made.source_url)}`;
    return { id: text(made.id), note };
  },
} satisfies Resource;

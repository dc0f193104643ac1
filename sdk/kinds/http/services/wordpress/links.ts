import { randomUUID } from 'node:crypto';
import { withQuery } from '../../../../../shared/protocol/address.ts';
import { Unwritten } from '../../../common/attempt.ts';
import { type JsonObject, object, objects, pick, text } from '../../../common/json.ts';
import type { Parent, Resource } from '../../resource.ts';
import { ANY_STATUS, commentsOn, found, media, plain, posts, RAW, root, withFile } from './members.ts';

/** The edit that links an entry to its owner again. Throws if the entry has been given another owner since. */
type Relink = (now: JsonObject, saved: JsonObject, owner: Parent) => JsonObject;

const HIDDEN = 'post-trashed';
const MEDIA_FIELDS = 'author title caption description alt_text slug date_gmt';

const idOf = ({ path }: Parent): number => Number(path.slice(1));

/**
 * The entries of a type whose `field` names the owner, and that lose it or go when the owner is deleted. Only the link
 * is compared, so later edits of an entry stay.
 */
function linked(type: string, field: string, relink: Relink): Resource & Required<Pick<Resource, 'create'>> {
  const isMedia = type === 'media';
  const collectionOf = (owner: Parent): Parent => ({ ...owner, url: `${root(owner)}/${type}` });
  return {
    onlyBelowTarget: true,
    async list(owner) {
      const query = `${RAW}&per_page=100&${field}=${idOf(owner)}${/^(?:posts|pages)$/.test(type) ? ANY_STATUS : ''}`;
      const all = (await owner.api.list(withQuery(collectionOf(owner).url, query))).map(found);
      return all.map((one) => ({ ...(isMedia ? withFile(owner, one) : one), fields: {}, byFields: true }));
    },
    async create(owner, saved, id) {
      const [collection, record] = [collectionOf(owner), object(saved.meta.record)];
      const now = await plain.get(collection, id);
      if (now) {
        await owner.api.send('POST', `${collection.url}/${id}`, relink(object(now.record), record, owner));
        return { id };
      }
      if (field !== 'author') throw new Unwritten('conflict', 'it has been deleted since');
      const fields = { ...found(record).fields, author: idOf(owner) };
      const whole = { ...saved, meta: { fields, record } };
      const made = await (isMedia ? media : plain).create(collection, whole);
      if (isMedia) await owner.api.send('POST', `${collection.url}/${made.id}`, pick(fields, MEDIA_FIELDS));
      return made;
    },
  };
}

/** WordPress gives the children of a deleted page or category to its parent. */
function children(type: string): Resource {
  return linked(type, 'parent', (now, _, owner) => {
    if (now.parent !== object(owner.record).parent)
      throw new Unwritten('conflict', 'it has been given another parent since');
    return { parent: idOf(owner) };
  });
}

/** A deleted user's entries go to the trash, or to an heir without counting as modified. */
function writings(type: string): Resource {
  const link = linked(type, 'author', (now, saved, owner) => {
    const orphaned = now.author === saved.author;
    if (!orphaned && now.modified_gmt !== saved.modified_gmt)
      throw new Unwritten('conflict', 'it has been edited since');
    const trashed = orphaned && now.status === 'trash' && saved.status !== 'trash';
    return { author: idOf(owner), ...(trashed && pick(saved, 'status slug date_gmt')) };
  });
  return {
    ...link,
    history: async (entry) => ({ comments: await commentsOn(entry, entry.id) }),
    // The trash hides an entry's comments, and leaving it by an edit does not show them again.
    async create(owner, saved, id) {
      const made = await link.create(owner, saved, id);
      const hidden = (await commentsOn(owner, made.id)).filter(({ status }) => status === HIDDEN).map((one) => one.id);
      for (const { id, status } of objects(object(saved.meta.record).comments)) {
        if (status === HIDDEN || !hidden.includes(id)) continue;
        await owner.api.send('POST', `${root(owner)}/comments/${text(id)}`, { status });
      }
      return made;
    },
  };
}

export const pages: Resource = { ...posts, children: { ...posts.children, pages: children('pages') } };

export const users: Resource = {
  ...plain,
  async create({ api, url }, { meta }) {
    const { id } = await api.send('POST', url, { ...meta.fields, password: randomUUID() });
    return { id: text(id), note: 'its password must be reset' };
  },
  children: { posts: writings('posts'), pages: writings('pages'), media: writings('media') },
};

export function terms(taxonomy: 'tags' | 'categories'): Resource {
  const tagged = linked('posts', taxonomy, (now, _, term) => ({
    [taxonomy]: [now[taxonomy] ?? [], idOf(term)].flat(),
  }));
  return {
    ...plain,
    children: { posts: tagged, ...(taxonomy === 'categories' && { categories: children(taxonomy) }) },
  };
}

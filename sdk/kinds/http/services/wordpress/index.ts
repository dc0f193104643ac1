import { withQuery, wordpressRoute } from '../../../../../shared/protocol/address.ts';
import { caveat, type Resource, type Service } from '../../resource.ts';
import { pages, terms, users } from './links.ts';
import { media, plain, posts, RAW } from './members.ts';

const TYPES = new Map<string, Resource>(
  Object.entries({ media, comments: plain, pages, users, tags: terms('tags'), categories: terms('categories') }),
);

/** Posts, pages and any other type of the REST API that has numbered members. */
export const wordpress: Service = {
  names: ['wordpress'],
  top: ({ base }) => TYPES.get(base.slice(base.lastIndexOf('/') + 1)) ?? posts,
  async recognise({ method, url, anyMember }, api) {
    const { collection, id } = wordpressRoute(anyMember ? `${url}1` : url) ?? {};
    if (collection && anyMember) return { service: 'wordpress', base: collection, path: '', deep: true };
    const record = collection && (await api.get(withQuery(`${collection}/${id}`, RAW)));
    if (!collection || !record) return undefined;
    const message = `${collection}/${id}: if it is deleted for good, custom fields that the API does not show, and the menus, settings and custom types that refer to it, are not saved`;
    const gaps = method === 'DELETE' ? [caveat('unsupported', message)] : [];
    return { service: 'wordpress', base: collection, path: `/${id}`, deep: method === 'DELETE', gaps };
  },
};

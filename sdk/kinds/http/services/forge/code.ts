import { bytesOf } from '../../../common/items.ts';
import { type JsonObject, object, text } from '../../../common/json.ts';
import { GitData } from '../../git-data.ts';
import type { Parent, Resource, Saved } from '../../resource.ts';
import { isGitea, webRoot } from './rest.ts';

const MESSAGE = 'Undo a change';

/** All of a repository's history, or its wiki's, as one bundle. */
export function history(suffix: '.git' | '.wiki.git'): Resource {
  const data = (repository: Parent): GitData =>
    new GitData(repository.api, `${webRoot(repository)}/${text(object(repository.record).full_name)}${suffix}`);
  return {
    async list(repository) {
      const hidden = suffix === '.wiki.git' && !(await hasWiki(repository));
      const fields = hidden ? {} : await data(repository).refs();
      if (Object.keys(fields).length === 0) return [];
      return [{ id: 'bundle', fields, byFields: true, content: data(repository).bundle(fields) }];
    },
    async create(repository, { content }, id) {
      // A wiki takes no push before it has a page.
      const page = { title: 'Home', content_base64: '' };
      if (suffix === '.wiki.git' && isGitea(repository))
        await repository.api.send('POST', `${repository.url}/wiki/new`, page);
      await data(repository).push(content);
      return { id };
    },
    update: ({ parent }, _, { content }) => data(parent).push(content),
  };
}

async function hasWiki(repository: Parent): Promise<boolean> {
  const { api, url, record } = repository;
  if (!object(record).has_wiki || !isGitea(repository)) return Boolean(object(record).has_wiki);
  // Gitea has no git data for a wiki before its first page.
  const pages = await api.find(`${url}/wiki/pages?limit=1`);
  await pages?.body.return(undefined);
  return pages !== undefined;
}

/** The target of a branch or a tag, with the escaped name as its id. Not listed, since a repository's bundle has it. */
export function refs(kind: 'branches' | 'tags'): Resource {
  const space = kind === 'tags' ? 'tags' : 'heads';
  const addressOf = (repository: Parent, id: string, route = 'refs'): string =>
    `${repository.url}/${isGitea(repository) ? kind : `git/${route}/${space}`}/${id.replaceAll('%2F', '/')}`;
  return {
    list: async () => [],
    async get(repository, id) {
      const record = await repository.api.get(addressOf(repository, id, 'ref'));
      const target = object(record?.commit ?? record?.object);
      return record && { id, fields: { sha: target.sha ?? target.id }, record };
    },
    async create(repository, { meta }, id) {
      const { api, url } = repository;
      const [name, sha, record] = [decodeURIComponent(id), meta.fields.sha, object(meta.record)];
      const annotated = kind === 'tags' && isGitea(repository) && record.id !== sha;
      const message = annotated ? record.message : '';
      if (!isGitea(repository)) await api.send('POST', `${url}/git/refs`, { ref: `refs/${space}/${name}`, sha });
      else if (kind === 'branches')
        await api.send('POST', `${url}/branches`, { new_branch_name: name, old_ref_name: sha });
      else await api.send('POST', `${url}/tags`, { tag_name: name, target: sha, message });
      return { id, note: annotated ? 'its tagger and date are new' : undefined };
    },
    update: ({ api, parent, id }, { sha }) => api.send('PATCH', addressOf(parent, id), { sha, force: true }),
    remove: ({ api, parent, id }) => api.send('DELETE', addressOf(parent, id)),
  };
}

/** One file of a branch. Its id is `BRANCH:PATH`, both escaped, and the default branch has no name. */
export const files: Resource = {
  list: async () => [],
  async get(repository, id) {
    const { url, branch } = fileAt(repository, id);
    const record = await repository.api.get(branch ? `${url}?ref=${encodeURIComponent(branch)}` : url);
    if (!record) return undefined;
    const { content, ...about } = record;
    const bytes = Buffer.from(text(content), 'base64');
    async function* open(): AsyncIterable<Buffer> {
      // Both services leave out the content of a large file.
      if (bytes.length !== about.size) throw new Error('the file is too large for this API; its history has it');
      yield bytes;
    }
    return { id, fields: { sha: about.sha }, record: about, content: { open } };
  },
  async create(repository, saved, id) {
    await commit(repository, id, isGitea(repository) ? 'POST' : 'PUT', await encoded(saved));
    return { id };
  },
  update: async ({ parent, id, fields }, _, saved) =>
    commit(parent, id, 'PUT', { ...fields, ...(await encoded(saved)) }),
  remove: ({ parent, id, fields }) => commit(parent, id, 'DELETE', fields),
};

function fileAt(repository: Parent, id: string): { url: string; branch?: string } {
  const [branch = '', path = ''] = id.split(':');
  return {
    url: `${repository.url}/contents/${path.replaceAll('%2F', '/')}`,
    branch: decodeURIComponent(branch) || undefined,
  };
}

async function encoded({ content }: Saved): Promise<JsonObject> {
  return { content: (await bytesOf(content)).toString('base64') };
}

function commit(repository: Parent, id: string, method: string, about: JsonObject): Promise<unknown> {
  const { url, branch } = fileAt(repository, id);
  return repository.api.send(method, url, { ...about, branch, message: MESSAGE });
}

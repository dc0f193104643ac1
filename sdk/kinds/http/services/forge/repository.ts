import { object, pick, text } from '../../../common/json.ts';
import { retried } from '../../../common/retry.ts';
import { Refusal } from '../../api.ts';
import type { Resource } from '../../resource.ts';
import { assets } from './assets.ts';
import { files, history, refs } from './code.ts';
import { followers } from './followers.ts';
import { issues, labels, milestones } from './issues.ts';
import { apiRoot, collection, isGitea } from './rest.ts';
import { wikiPages } from './wiki.ts';

/** Repository settings of both Gitea and GitHub. */
const SETTINGS = `name description website homepage private template is_template archived default_branch has_issues has_wiki
  has_pull_requests has_projects has_releases has_packages has_actions has_discussions internal_tracker external_tracker
  external_wiki ignore_whitespace_conflicts allow_merge_commits allow_merge_commit allow_rebase allow_rebase_merge
  allow_rebase_explicit allow_rebase_update allow_squash_merge allow_fast_forward_only_merge allow_auto_merge
  allow_update_branch default_merge_style default_delete_branch_after_merge delete_branch_on_merge`;

const PUSH_SECONDS = 30;

const plainReleases = collection('releases', 'tag_name target_commitish name body draft prerelease', {
  note: 'its author and dates are only in the backup',
});
const releases: Resource = {
  ...plainReleases,
  // Gitea handles a push in the background. Until then the repository is empty, or its tags are half recorded.
  create(owner, saved) {
    const isEarly = (error: unknown): boolean =>
      error instanceof Refusal && (error.status === 500 || error.message.includes('repo is empty'));
    const timeout = { seconds: owner.fresh && isGitea(owner) ? PUSH_SECONDS : 0, signal: owner.api.door.signal };
    return retried(() => plainReleases.create(owner, saved), isEarly, timeout);
  },
  children: { assets: assets() },
};

export const repository: Resource = {
  list: async () => [],
  async get({ api, url, scope }, id) {
    // Don't read a repository that is only the parent of the target: the token may lack access to it.
    if ((scope.only && !scope.followers) || scope.path !== `/${id}`) return { id, fields: {} };
    const record = await api.get(`${url}/${id}`);
    const topics = Array.isArray(record?.topics) ? record.topics.map(text).sort() : [];
    return record && { id, fields: { ...pick(record, SETTINGS), topics }, record };
  },

  async create(owner, { meta }, id) {
    const root = apiRoot(owner.scope.base);
    const login = text(object(object(meta.record).owner).login);
    const mine = (await owner.api.get(`${root}/user`))?.login === login;
    const ofOrganisation = !mine && (await owner.api.get(`${root}/orgs/${login}`));
    const place = mine ? 'user' : ofOrganisation ? `orgs/${login}` : `admin/users/${login}`;
    const wanted = pick(object(meta.record), 'name description private default_branch object_format_name');
    await owner.api.send('POST', `${root}/${place}/repos`, wanted);
    return { id, note: 'it is a new repository of the same name' };
  },

  async update(present, changed, { meta }) {
    const { api, url, fields } = present;
    const { topics, archived, ...settings } = changed;
    // Gitea applies a feature's settings only when sent with its switch. An archived repository rejects other changes.
    const switches = isGitea(present) ? pick(meta.fields, 'has_issues has_wiki has_pull_requests') : {};
    if (fields.archived) await api.send('PATCH', url, { archived: false });
    if (topics) await api.send('PUT', `${url}/topics`, isGitea(present) ? { topics } : { names: topics });
    if (Object.keys(settings).length > 0) await api.send('PATCH', url, { ...switches, ...settings });
    if (archived ?? fields.archived) await api.send('PATCH', url, { archived: true });
  },

  remove: ({ api, url }) => api.send('DELETE', url),
  children: {
    git: history('.git'),
    wiki: history('.wiki.git'),
    branches: refs('branches'),
    tags: refs('tags'),
    contents: files,
    pages: wikiPages,
    labels,
    milestones,
    issues,
    releases,
    followers,
  },
};

import { Unwritten } from '../../../common/attempt.ts';
import { type JsonObject, object, objects, pick, text } from '../../../common/json.ts';
import type { Json } from '../../../driver.ts';
import { type Found, idAt, type Parent, type Present, type Resource } from '../../resource.ts';
import { assets } from './assets.ts';
import { collection, isGitea, listAll, repositoryOf } from './rest.ts';

const LOST = 'its author, dates, reactions and history are only in the backup';
/** In a repository that is made again, numbers that were unused are skipped, up to this many in a row. */
const MOST_SKIPPED = 100;

const commentAddress = (comment: Parent): string => `${repositoryOf(comment)}/issues/comments/${idAt(comment.path)}`;

/** Skip issue history when saving a whole repository: it would take two more requests for each issue. */
const wantsHistory = ({ scope }: Parent): boolean => scope.path.includes('/issues/');

const plainComments = collection('comments', 'body', { note: LOST });
const comments: Resource = {
  list: async (issue) => (object(issue.record).comments === 0 && !issue.fresh ? [] : plainComments.list(issue)),
  async get(issue, id) {
    const url = `${repositoryOf(issue)}/issues/comments/${id}`;
    const record = await issue.api.get(url);
    // Gitea lists comments with their attachments, but shows a single one without.
    if (record && isGitea(issue)) record.assets = await issue.api.list(`${url}/assets`);
    return record && { id, fields: pick(record, 'body'), record };
  },
  create: plainComments.create,
  update: (comment, changed) => comment.api.send('PATCH', commentAddress(comment), changed),
  remove: (comment) => comment.api.send('DELETE', commentAddress(comment)),
  children: { assets: assets(commentAddress) },
  history: async (comment) =>
    wantsHistory(comment) ? { reactions: await listAll(comment, `${commentAddress(comment)}/reactions`) } : {},
};

/** Labels, the milestone and people are identified by name, which survives being recreated. */
function found(record: JsonObject): Found {
  const names = (list: string, field: string): string[] => objects(record[list]).map((each) => text(each[field]));
  const fields = {
    ...pick(record, 'title state ref due_date'),
    body: record.body ?? '',
    labels: names('labels', 'name').sort(),
    assignees: names('assignees', 'login').sort(),
    milestone: object(record.milestone).title ?? null,
    locked: record.is_locked ?? record.locked ?? false,
  };
  return { id: text(record.number), fields, record };
}

export const issues: Resource = {
  list: async (repository) => (await listAll(repository, `${repository.url}/issues?state=all`)).map(found),
  get: ({ api, url }, id) => api.get(`${url}/issues/${id}`).then((record) => record && found(record)),

  async create(repository, { meta }, oldNumber) {
    const { api, url, fresh } = repository;
    if (object(meta.record).pull_request) throw new Unwritten('manual', 'a pull request cannot be made again');
    for (;;) {
      const id = text((await api.send('POST', `${url}/issues`, pick(meta.fields, 'title body ref'))).number);
      const ahead = Number(oldNumber) - Number(id);
      if (!(fresh && isGitea(repository) && ahead > 0 && ahead <= MOST_SKIPPED)) return { id, note: LOST };
      await api.send('DELETE', `${url}/issues/${id}`);
    }
  },

  async update(issue, changed) {
    const { api, url } = issue;
    const { labels, milestone, due_date, locked } = changed;
    const edit = pick(changed, 'title body state ref assignees');
    if (milestone !== undefined) edit.milestone = await milestoneCalled(issue, milestone);
    if (due_date !== undefined) Object.assign(edit, due_date === null ? { unset_due_date: true } : { due_date });
    if (labels !== undefined) await api.send('PUT', `${url}/labels`, { labels });
    if (Object.keys(edit).length > 0) await api.send('PATCH', url, edit);
    if (locked !== undefined) await (locked ? api.send('PUT', `${url}/lock`, {}) : api.send('DELETE', `${url}/lock`));
  },

  async remove(issue) {
    if (!isGitea(issue)) throw new Unwritten('manual', "GitHub's REST API cannot delete an issue");
    await issue.api.send('DELETE', issue.url);
  },

  children: { assets: assets(), comments },
  async history(issue) {
    if (!wantsHistory(issue)) return {};
    const [reactions, timeline] = await Promise.all(
      ['reactions', 'timeline'].map((name) => issue.api.list(`${issue.url}/${name}`)),
    );
    return { reactions, timeline };
  },
};

async function milestoneCalled(issue: Parent, title: JsonObject[string]): Promise<number | null> {
  if (title === null) return noMilestone(issue);
  const all = await listAll(issue, `${repositoryOf(issue)}/milestones?state=all`);
  const milestone = all.find((each) => each.title === title);
  return milestone ? Number(milestone.number ?? milestone.id) : noMilestone(issue);
}

function noMilestone(parent: Parent): number | null {
  return isGitea(parent) ? 0 : null;
}

interface Membership {
  /** A query that pre-filters the issues. `has` makes the final decision. */
  query(owner: JsonObject, gitea: boolean): string;
  has(issue: JsonObject, owner: JsonObject): boolean;
  add(owner: Parent, issue: string): Promise<unknown>;
  drop(owner: Parent, issue: string): Promise<unknown>;
}

/** The issues that have a label or a milestone, and lose it when it is deleted. */
function members({ query, has, add, drop }: Membership): Resource {
  const addressOf = (owner: Parent, number: string): string => `${repositoryOf(owner)}/issues/${number}`;
  return {
    onlyBelowTarget: true,
    async list(owner) {
      const record = object(owner.record);
      const all = await listAll(owner, `${repositoryOf(owner)}/issues?state=all${query(record, isGitea(owner))}`);
      return all.filter((issue) => has(issue, record)).map((issue) => ({ id: text(issue.number), fields: {} }));
    },
    async create(owner, _, old) {
      const id = idAt(owner.moves.now(`/${owner.path.split('/')[1]}/issues/${old}`)) ?? old;
      await add(owner, addressOf(owner, id));
      return { id };
    },
    remove: ({ parent, id }) => drop(parent, addressOf(parent, id)),
  };
}

/** GitHub addresses a label by its name, which an edit may change. */
const labelId = (label: Parent): Json => object(label.record)[isGitea(label) ? 'id' : 'name'] ?? '';
const labelName = (label: Parent): string => encodeURIComponent(text(labelId(label)));
const labelAddress = (label: Present): string => `${label.parent.url}/labels/${labelName(label)}`;
const { list, create } = collection('labels', 'name color description exclusive is_archived');

export const labels: Resource = {
  list,
  create,
  update(label, changed) {
    const { name, ...rest } = changed;
    return label.api.send('PATCH', labelAddress(label), isGitea(label) ? changed : { ...rest, new_name: name });
  },
  remove: (label) => label.api.send('DELETE', labelAddress(label)),
  children: {
    issues: members({
      query: ({ name }) => (text(name).includes(',') ? '' : `&labels=${encodeURIComponent(text(name))}`),
      has: (issue, { id }) => objects(issue.labels).some((label) => label.id === id),
      add: (label, issue) => label.api.send('POST', `${issue}/labels`, { labels: [labelId(label)] }),
      drop: (label, issue) => label.api.send('DELETE', `${issue}/labels/${labelName(label)}`),
    }),
  },
};

export const milestones: Resource = {
  ...collection('milestones', 'title description state due_on', { query: '?state=all' }),
  children: {
    issues: members({
      query: ({ id, number }, gitea) => (gitea ? `&milestones=${text(id)}` : `&milestone=${text(number)}`),
      has: (issue, { id }) => object(issue.milestone).id === id,
      async add({ api, path }, issue) {
        if ((await api.get(issue))?.milestone)
          throw new Unwritten('conflict', 'it has been given another milestone since');
        await api.send('PATCH', issue, { milestone: Number(idAt(path)) });
      },
      drop: (milestone, issue) => milestone.api.send('PATCH', issue, { milestone: noMilestone(milestone) }),
    }),
  },
};

import type { Pairing } from '../../../protocol/servers/pairing.ts';
import { addsForGood, pairedTools } from '../pairs/rule.ts';
import type { ServerRule } from '../rule.ts';

const REPOSITORY = { owner: 'owner', repo: 'repo' };

const issue: Pairing = {
  thing: 'issue',
  endpoint: 'GITEA_URL',
  read: { tool: 'get_issue', needs: ['owner', 'repo', 'issue_number'] },
  fields: {
    title: 'title',
    body: 'body',
    state: 'state',
    labels: 'labels[].name',
    assignees: 'assignees[].login',
    milestone: 'milestone.id',
  },
  update: [
    {
      tool: 'update_issue',
      identity: { ...REPOSITORY, issue_number: 'issue_number' },
      // This tool cannot remove a milestone.
      takes: {
        title: ['string'],
        body: ['string'],
        state: ['string'],
        labels: ['string[]'],
        assignees: ['string[]'],
        milestone: ['number'],
      },
    },
  ],
};

const file: Pairing = {
  thing: 'file',
  endpoint: 'GITEA_URL',
  read: { tool: 'read_file', needs: ['owner', 'repo', 'path', 'ref'] },
  // A file that is not UTF-8 has no text, and only its hash shows a change.
  fields: { content: 'text', sha: 'sha' },
  update: [
    {
      tool: 'commit_changes',
      identity: { ...REPOSITORY, path: 'path', ref: 'branch' },
      takes: { content: ['string'] },
      needs: ['content'],
      constants: { message: 'Undo the last change to this file' },
      replaces: true,
    },
  ],
};

/** `gitea-mcp` from PyPI. */
export const gitea: ServerRule = {
  product: 'gitea-mcp',
  names: /^gitea-mcp$/i,
  reads: [
    'get_issue',
    'get_pull_request',
    'get_server_info',
    'get_server_version',
    'list_branches',
    'list_issues',
    'list_labels',
    'list_milestones',
    'list_pull_requests',
    'list_releases',
    'list_repos',
    'read_file',
  ],
  writes: {
    ...pairedTools(issue, file),
    add_comment: addsForGood,
    add_comment_on_pr: addsForGood,
    create_branch: addsForGood,
    create_issue: addsForGood,
    create_pr: addsForGood,
    create_release: addsForGood,
  },
  settings: ['GITEA_URL'],
};

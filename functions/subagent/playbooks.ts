import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Playbook } from '../../shared/protocol/planning/model.ts';
import { leavesOf } from '../../shared/protocol/planning/words.ts';

const MOST_GIVEN = 4;

const PLAYBOOKS: readonly Playbook[] = [
  {
    name: 'http',
    tools: ['http', 'https', 'curl', 'wget', 'xh', 'httpie'],
    text: 'Name a REST resource with a "like" step: curl, with the DELETE, PUT or PATCH that the call sends. Deleting a collection or a parent takes its children: list them, and name each. Send the same headers as the call.',
  },
  {
    name: 'sqlite',
    tools: ['sqlite', 'sqlite-utils', 'litecli', 'duckdb'],
    text: 'The database is a file. Save it together with NAME-wal and NAME-journal, which may hold its newest rows.',
  },
  {
    name: 'migrations',
    tools: ['alembic', 'prisma', 'knex', 'rails', 'flyway', 'dbmate', 'manage.py', 'artisan', 'sequelize'],
    text: 'The tool\'s configuration in the workspace names its database. If that is a file outside the workspace, save it. For a database server that is not already saved, propose a "like" step with its client, if the call names the server.',
  },
  {
    name: 'search',
    tools: ['elasticsearch', 'opensearch', 'meilisearch', 'solr', '_doc', '_delete_by_query'],
    text: 'A document is read at INDEX/_source/ID and put back with PUT at INDEX/_doc/ID. An index is its _mapping, its _settings and all its documents; a search returns only the first ten unless it is given a size.',
  },
  {
    name: 'consul',
    tools: ['consul'],
    text: 'GET /v1/kv/KEY?raw prints one value, and PUT /v1/kv/KEY with that as the body puts it back. With -recurse, list the keys with ?keys and save each.',
  },
  {
    name: 'dotfiles',
    tools: ['chezmoi', 'stow', 'yadm', 'dotbot', 'rcup'],
    text: 'These overwrite files in the home folder. List the source folder, and save the file in the home folder that each entry stands for.',
  },
];

/** The playbooks for tools that the call names. An organisation's come first, and replace shipped ones of that name. */
export function playbooksFor({ tool, input }: ToolCall, own: readonly Playbook[]): Playbook[] {
  const words = new Set([tool, ...leavesOf(input)].flatMap(wordsOf));
  const shipped = PLAYBOOKS.filter(({ name }) => !own.some((playbook) => playbook.name === name));
  return [...own, ...shipped]
    .filter(({ tools }) =>
      tools.map(wordsOf).some((named) => named.length > 0 && named.every((word) => words.has(word))),
    )
    .slice(0, MOST_GIVEN);
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\w.-]+/g) ?? [];
}

import path from 'node:path';
import { shellForm } from '../../../../shared/kinds/command/commands.ts';
import { faultOf } from '../../../../shared/planner/organisation-rules/faults.ts';
import { Redactor } from '../../../../shared/privacy/redact.ts';
import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import {
  type ActiveRule,
  type OrgRule,
  type Pattern,
  type Proposal,
  RuleData,
} from '../../../../shared/protocol/planning/rule.ts';
import { all } from '../../../client/all.ts';
import type { Client } from '../../../client/index.ts';
import { type Context, policyOf } from '../../../core/context.ts';
import { planLocally } from '../../../core/facts/facts.ts';
import { Vetting } from '../../../core/planning/vetting.ts';
import { shellCall } from '../../../core/protect/run.ts';
import { parseUserJson } from '../../../system/settings/user-file.ts';
import { command, EXIT, type Run } from '../../command.ts';
import { masked } from '../../masked-plan.ts';
import { readNamedText } from '../../named-text.ts';
import { table, when } from '../../output.ts';
import { gapLines, stepLines } from '../../report.ts';
import { verbOf } from '../../verbs.ts';

export default command({
  usage: `rules list | show ID | approve ID | reject ID | remove ID | add FILE | test (ID | FILE) -- COMMAND…
    The organisation's own rules: those that an admin adds, and those learned from calls. It needs an admin's token.
    approve  puts a rule in force for every member
    reject   takes it out of force, and keeps it from being learned again; remove forgets it
    add      takes a JSON file, or - for standard input
    test     shows what one rule would save before a command, which is not run; exits with 1 if it saves nothing`,
  args: [0, Number.POSITIVE_INFINITY],
  async run(run) {
    const { output } = run;
    const one = { args: [1, 1] as [number, number] };
    const test = { args: [2, Number.POSITIVE_INFINITY] as [number, number] };
    const { verb, args } = verbOf(run, { list: {}, show: one, approve: one, reject: one, remove: one, add: one, test });
    const [name = '', ...words] = args;
    const context = await run.context();
    const { client } = context.account.service;
    const show = (rule: OrgRule): void => output.result(rule, describe(rule));
    switch (verb) {
      case 'list': {
        const rules = await all(client.rules.list());
        const rows = rules.map(({ id, status, origin, rule }) => [id, status, origin, rule.description]);
        const heading = ['ID', 'STATUS', 'ORIGIN', 'DESCRIPTION'];
        return output.result(rules, rows.length > 0 ? table([heading, ...rows]) : 'The organisation has no rules.');
      }
      case 'show':
        return show(await find(client, name));
      case 'approve':
      case 'reject':
        return show(
          await client.rules.decide((await find(client, name)).id, verb === 'approve' ? 'approved' : 'rejected'),
        );
      case 'remove': {
        const removed = await client.rules.remove((await find(client, name)).id);
        return output.result(removed, `Rule ${removed.id} is removed.`);
      }
      case 'add':
        return show(await client.rules.add(await readRule(run, name)));
      case 'test': {
        const isId = /^[\da-f]{4,12}$/i.test(name);
        const rule = isId
          ? await find(client, name)
          : { id: path.basename(name), origin: 'admin' as const, rule: await readRule(run, name) };
        return tryOut(run, context, rule, words);
      }
    }
  },
});

async function find(client: Client, prefix: string): Promise<OrgRule> {
  const [rule, ...others] = (await all(client.rules.list())).filter(
    ({ id }) => prefix && id.startsWith(prefix.toLowerCase()),
  );
  if (rule && others.length === 0) return rule;
  throw new Error(
    `${rule ? 'Several rules start' : 'No rule starts'} with "${prefix}". \`unregret rules list\` shows them.`,
  );
}

async function readRule({ cwd }: Run, file: string): Promise<RuleData> {
  const { text, what } = await readNamedText(file, cwd);
  const rule = parseUserJson(RuleData, text, what);
  const fault = faultOf(rule);
  if (fault) throw new InvalidInput(`${what} is not a valid rule: ${fault}.`);
  return rule;
}

async function tryOut({ cwd, output }: Run, context: Context, rule: ActiveRule, words: string[]): Promise<number> {
  const { env, workspace } = context;
  const call = shellCall(words.length === 1 ? (words[0] as string) : words, cwd);
  const { signal } = new AbortController();
  const { plan, facts } = await planLocally(call, { env, policy: policyOf(context), rules: [rule], workspace, signal });
  const own = {
    ...plan,
    steps: plan.steps.filter((step) => step.rule),
    gaps: plan.gaps.filter(({ message }) => message.includes(`rule ${rule.id}`)),
  };
  const {
    steps,
    gaps,
    explained = false,
  } = masked(new Vetting(context, call, new Redactor(env), facts).plan(own), call, env);
  const matches = own.steps.length + own.gaps.length > 0;
  const verdict = !matches
    ? `The rule does not match${plan.verdict === 'opaque' ? '' : ': the built-in rules know this command'}.`
    : `The rule matches, and ${explained ? 'no model would be asked' : 'leaves a part of the call to the model'}.`;
  output.result({ matches, explained, steps, gaps }, [verdict, ...steps.flatMap(stepLines), ...gapLines(gaps)]);
  return steps.length > 0 ? EXIT.done : EXIT.failed;
}

function describe({ id, status, origin, member, createdAt, replaces, learnedFrom, rule }: OrgRule): string[] {
  return table([
    ['Rule', `${id}, ${status}`],
    ['About', rule.description],
    [origin === 'learned' ? 'Learned from' : 'Added by', `${member}, ${when(createdAt)}`],
    ...(replaces ? [['Extends', replaces]] : []),
    ...rule.when.map((pattern) => ['Before', spell(pattern)]),
    ...(learnedFrom ? [['The call', learnedFrom]] : []),
    ...rule.steps.flatMap(rowsOf),
  ]);
}

function rowsOf(step: Proposal): string[][] {
  switch (step.kind) {
    case 'files':
      return step.paths.map((saved) => ['Saves', saved]);
    case 'like':
      return [['Saves as for', shellForm(step.command)]];
    case 'typed':
      return [[`Saves (${step.of})`, JSON.stringify(step.target)]];
    case 'command':
      return [['Runs', shellForm(step.command)], ...(step.restore ? [['Restores with', shellForm(step.restore)]] : [])];
  }
}

function spell(pattern: Pattern): string {
  return 'program' in pattern
    ? [pattern.program, ...pattern.args].join(' ')
    : `${pattern.tool} ${JSON.stringify(pattern.input)}`;
}

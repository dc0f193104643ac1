import { Role } from '../../../../shared/protocol/access/token.ts';
import { DEFAULT_HOURS, isBlocked, type Trust, TrustRule } from '../../../../shared/protocol/access/trust.ts';
import { describeIssues } from '../../../../shared/protocol/parse.ts';
import { plainUrl } from '../../../system/service/sign-in/saved.ts';
import { command, UsageError, wholeNumber } from '../../command.ts';
import { table } from '../../output.ts';
import { oneOf, verbOf } from '../../verbs.ts';

const TEXT = { type: 'string' } as const;
const RULE_OPTIONS = {
  issuer: TEXT,
  audience: TEXT,
  claim: { type: 'string', multiple: true },
  member: TEXT,
  role: TEXT,
  hours: TEXT,
  scope: TEXT,
} as const;
type RuleFlags = Partial<Record<Exclude<keyof typeof RULE_OPTIONS, 'claim'>, string>> & { claim?: string[] };

export default command({
  usage: `trust list | add person|job OPTIONS | remove NUMBER | block MEMBER | unblock MEMBER
    The rules by which people and CI jobs sign in with OIDC. The first that matches decides. It needs an admin's token.
    --issuer URL          the provider, exactly as its tokens name it
    --audience TEXT       for people, a public client's id; for jobs, this service's URL by default
    --claim NAME=PATTERN  must match, with * for any text; give one or more
    --member NAME         who they are here, with {CLAIM} for a claim; {email} for people by default
    --role ROLE           agent for people and writer for jobs by default
    --hours N             how long a token lasts; 1 for people and 6 for jobs by default
    --scope TEXT          what a person's client asks the provider for
    --first               put the rule before the others
    --force               remove or block even the last admin`,
  options: { ...RULE_OPTIONS, first: { type: 'boolean' }, force: { type: 'boolean' } },
  args: [0, 2],
  async run(run) {
    const { flags, output } = run;
    const { verb, args } = verbOf(run, {
      list: {},
      add: { flags: [...Object.keys(RULE_OPTIONS), 'first'], args: [1, 1] },
      remove: { flags: ['force'], args: [1, 1] },
      block: { flags: ['force'], args: [1, 1] },
      unblock: { args: [1, 1] },
    });
    const [subject = ''] = args;
    const { client, address, org } = (await run.context()).account.service;
    if (!('url' in address)) throw new Error('Nobody signs in to local mode. `unregret serve` runs a service.');
    const url = plainUrl(address.url);

    let trust = await client.trust.get();
    const { rules, blocked } = trust;
    const changes = {
      add: () => ({ rules: rules.toSpliced(flags.first ? 0 : rules.length, 0, ruleFrom(subject, flags, url)) }),
      remove: () => ({ rules: rules.toSpliced(indexIn(rules, subject), 1) }),
      block: () => ({ blocked: [...new Set([...blocked, subject])] }),
      unblock: () => {
        if (!isBlocked(trust, subject)) throw new Error(`${subject} is not blocked.`);
        return { blocked: blocked.filter((member) => member.toLowerCase() !== subject.toLowerCase()) };
      },
    };
    if (verb !== 'list') trust = await client.trust.set({ ...trust, ...changes[verb]() }, { force: flags.force });
    output.result(trust, describe(trust, url, org));
    if (verb === 'block' || verb === 'remove') {
      const member = verb === 'block' ? subject : 'NAME';
      output.text(`Tokens already given out work until they expire, or \`unregret token revoke --member ${member}\`.`);
    }
  },
});

function ruleFrom(kind: string, flags: RuleFlags, url: string): TrustRule {
  const signIn = oneOf('What signs in', kind, ['person', 'job']);
  const usual = signIn === 'person' ? { member: '{email}', role: 'agent' } : { audience: url, role: 'writer' };
  const { issuer, audience, member, role, hours, scope, claim = [] } = { ...usual, ...flags };
  const missing = Object.entries({ issuer, audience, member, claim: claim[0] }).filter(([, value]) => !value);
  if (missing.length > 0) throw new UsageError(`Give ${missing.map(([name]) => `--${name}`).join(', ')} too.`);
  const { data, error } = TrustRule.safeParse({
    signIn,
    issuer,
    audience,
    claims: claimsFrom(claim),
    member,
    role: oneOf('--role', role, Role.options),
    hours: hours === undefined ? undefined : wholeNumber('hours', hours, 1, 24),
    scope,
  });
  if (error) throw new UsageError(`The rule is not valid: ${describeIssues(error)}.`);
  return data;
}

function claimsFrom(given: string[]): Record<string, string> {
  const claims = new Map<string, string>();
  for (const text of given) {
    const [, name, pattern] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (!name || !pattern) throw new UsageError(`--claim takes NAME=PATTERN, not "${text}".`);
    if (claims.has(name)) throw new UsageError(`The claim ${name} is given twice. For either value, add two rules.`);
    claims.set(name, pattern);
  }
  return Object.fromEntries(claims);
}

function indexIn(rules: TrustRule[], number: string): number {
  if (/^\d+$/.test(number) && rules[Number(number) - 1]) return Number(number) - 1;
  throw new UsageError(`There is no rule ${number}. \`unregret trust list\` shows their numbers.`);
}

function describe({ rules, blocked }: Trust, url: string, org: string): string[] {
  const rows = rules.map(({ signIn, issuer, audience, claims, member, role, hours = DEFAULT_HOURS[signIn] }, at) => {
    const patterns = Object.entries(claims).map(([name, pattern]) => `${name}=${pattern}`);
    return [String(at + 1), signIn, member, role, String(hours), issuer, audience, patterns.join(' ')];
  });
  const heading = ['#', 'FOR', 'MEMBER', 'ROLE', 'HOURS', 'ISSUER', 'AUDIENCE', 'CLAIMS'];
  const any = (kind: TrustRule['signIn']): boolean => rules.some(({ signIn }) => signIn === kind);
  return [
    ...(rules.length > 0 ? table([heading, ...rows]) : ['Nobody can sign in. `unregret trust add` makes a rule.']),
    ...(blocked.length > 0 ? [`Blocked: ${blocked.join(', ')}`] : []),
    ...(any('person') ? [`People run: unregret login --url ${url} --org ${org}`] : []),
    ...(any('job')
      ? [`Jobs set: UNREGRET_URL=${url} UNREGRET_ORG=${org}, and UNREGRET_OIDC_TOKEN unless on GitHub`]
      : []),
  ];
}

import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { OrgRule, Pattern, Proposal } from '../../../../shared/protocol/planning/rule.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { everything, request } from '../api.ts';
import { date } from '../format.ts';
import { useAction, useLoad } from '../load.ts';
import { href } from '../place.ts';
import { Command } from '../ui/command.tsx';
import { Badge, Card, Empty, Page } from '../ui/layout.tsx';
import { Loaded, Problem } from '../ui/loaded.tsx';
import { announce } from '../ui/toast.tsx';

const STATUSES = {
  pending: { rank: 0, tone: 'warn', name: 'To review' },
  approved: { rank: 1, tone: 'good', name: 'In force' },
  rejected: { rank: 2, tone: 'plain', name: 'Rejected' },
} as const;

export function Rules(): JSX.Element {
  // A rule keeps its place once it is decided, or a second click would land on the next one.
  const ranks = useRef(new Map<string, number>()).current;
  const load = useLoad(async (signal) => {
    const rules = await everything<OrgRule>('rules', { signal });
    for (const { id, status } of rules) if (!ranks.has(id)) ranks.set(id, STATUSES[status].rank);
    const rank = ({ id }: OrgRule): number => ranks.get(id) ?? 0;
    return rules.sort((a, b) => rank(a) - rank(b) || b.createdAt.localeCompare(a.createdAt));
  });
  return (
    <Page
      title="Rules"
      about="What to save before a tool that unregret does not know. A rule only ever adds to a backup."
    >
      <Loaded load={load}>
        {(rules) =>
          rules.length === 0 ? (
            <NoRules />
          ) : (
            rules.map((rule) => <Rule key={rule.id} rule={rule} onChange={load.reload} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function NoRules(): JSX.Element {
  return (
    <div class="card">
      <Empty icon="rules" title="No rules yet">
        <p>
          With learning turned on in the <a href={href('policy')}>policy</a>, rules come here for review. You can also
          write one:
        </p>
        <Command text="unregret rules add rule.json" />
      </Empty>
    </div>
  );
}

function Rule({ rule: { rule, ...about }, onChange }: { rule: OrgRule; onChange(): void }): JSX.Element {
  const { id, status, origin, member, learnedFrom, replaces } = about;
  const action = useAction();
  const decide = (decision: 'approved' | 'rejected'): ((event: Event) => void) =>
    action.on(async () => {
      await request('PUT', `rules/${id}/status`, { body: { status: decision } });
      announce(`The rule is ${decision}.`);
      onChange();
    });
  const source = `${origin === 'learned' ? 'Learned from a call of' : 'Added by'} ${member} on ${date(about.createdAt)}. Rule ${id}${replaces ? `, which extends ${replaces}` : ''}.`;
  const actions = (
    <>
      <Badge tone={STATUSES[status].tone}>{STATUSES[status].name}</Badge>
      {status !== 'rejected' && (
        <button type="button" onClick={decide('rejected')}>
          Reject
        </button>
      )}
      {status !== 'approved' && (
        <button type="button" class={status === 'pending' ? 'primary' : undefined} onClick={decide('approved')}>
          Approve
        </button>
      )}
    </>
  );
  return (
    <Card title={printable(rule.description)} about={source} actions={actions}>
      <Problem failure={action.failure} />
      <dl class="rule padded">
        {learnedFrom && <Part name="The call" lines={[learnedFrom]} />}
        <Part name="Applies to" lines={rule.when.map(spellPattern)} />
        {rule.steps.map((step, at) => (
          <Step key={at} step={step} />
        ))}
      </dl>
    </Card>
  );
}

function Step({ step }: { step: Proposal }): JSX.Element {
  if (step.kind === 'files') return <Part name="Saves" lines={step.paths} note={step.reason} />;
  if (step.kind === 'like')
    return (
      <Part name="Saves as for" lines={[spell(step.command)]} note={`${step.reason}. This command is never run.`} />
    );
  if (step.kind === 'typed')
    return <Part name={`Saves (${step.of})`} lines={[JSON.stringify(step.target)]} note={step.reason} />;
  return (
    <>
      <Part name="Saves the output of" lines={[spell(step.command)]} note={step.reason} />
      {step.restore && (
        <Part name="Restores with" lines={[spell(step.restore)]} note="It runs only once a person agrees." />
      )}
    </>
  );
}

function Part({ name, lines, note }: { name: string; lines: string[]; note?: string }): JSX.Element {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        {lines.map((line) => (
          <code key={line}>{printable(line)}</code>
        ))}
        {note && <span class="quiet small">{printable(note)}</span>}
      </dd>
    </div>
  );
}

function spellPattern(pattern: Pattern): string {
  return 'tool' in pattern
    ? `${pattern.tool} ${JSON.stringify(pattern.input)}`
    : spell([pattern.program, ...pattern.args]);
}

/** Quotes only where a word's ends would otherwise be unclear, so that `{name}` reads as it is written. */
function spell(words: string[]): string {
  return words.map((word) => (/^[^\s'"]+$/.test(word) ? word : quote(word))).join(' ');
}

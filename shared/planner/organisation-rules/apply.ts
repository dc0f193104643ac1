import type { Planned } from '../../kinds/kind.ts';
import { footprintOf } from '../../kinds/registry.ts';
import type { ActiveRule, Proposal } from '../../protocol/planning/rule.ts';
import type { Step } from '../../protocol/planning/step.ts';
import { tidy } from '../../shell/paths.ts';
import { ANY_VALUE, type Place, stepsLike } from './like.ts';
import { CAPTURE, match, type Subject } from './match.ts';

/** The home folder, at the start of a path. */
export const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/;
/** What could end a string, or a statement, in the query or URL that a value becomes a part of. */
const ENDS_STRING = /['"`\\;\p{Cc}]/u;
const ENDS_WORD = /[\s()]/;

/** The steps for a proposal, all of Tier 2, or the reason why it gives none. */
export function stepsFor(proposal: Proposal, place: Place): Planned | string {
  const { reason } = proposal;
  if (proposal.kind === 'like') {
    const found = stepsLike(proposal.command, place);
    return typeof found === 'string' ? found : { ...found, steps: found.steps.map((s) => ({ ...s, tier: 2, reason })) };
  }
  const door = place.door?.length ? { door: [...place.door] } : {};
  const one = (kind: string, target: Step['target']): Planned => ({
    steps: [{ kind, target, tier: 2, reason, ...door }],
    gaps: [],
  });
  if (proposal.kind === 'typed') {
    const { of: kind, target } = proposal;
    if (JSON.stringify(target).includes(JSON.stringify(ANY_VALUE).slice(1, -1)))
      return 'a value cannot stand in its target';
    const footprint = footprintOf({ kind, target });
    return typeof footprint === 'string' ? footprint : one(kind, target);
  }
  if (proposal.kind === 'command') {
    const { command, restore } = proposal;
    return one('command', { command, ...(restore && { restore }) });
  }
  const paths = [];
  for (const written of proposal.paths) {
    const rest = written.replace(HOME, '');
    const start =
      rest === written ? (written.startsWith('/') ? '/' : place.cwd) : place.inquiry.ask({ kind: 'env', name: 'HOME' });
    if (!start) return 'the home folder is not known';
    paths.push({ path: tidy(`${start}/${rest}`).replace(/(?<=.)\/$/, ''), recursive: true, follow: true });
  }
  return one('files', { paths });
}

/** What rules add for one subject, and whether they leave nothing of it for a model to work out. */
export function applyRules(
  rules: readonly ActiveRule[],
  subject: Subject,
  machine: Pick<Place, 'inquiry' | 'isCalls'>,
): Planned & { explained: boolean } {
  const { cwd, door, assigned } = subject;
  const planned: Planned = { steps: [], gaps: [] };
  let explained = false;
  for (const { id, origin, rule } of rules) {
    const matches = rule.when.flatMap((pattern) => match(pattern, subject) ?? []);
    const found = matches.find(({ exact }) => exact) ?? matches[0];
    if (!found) continue;
    // A learned rule is a guess even once approved, so its steps are precautions and never block a call.
    const blocking = origin !== 'learned';
    let whole = found.exact;
    for (const proposal of rule.steps) {
      // Beyond a door, `~` and a reader's words would mean another user's or another machine's.
      if (door && !isTyped(proposal)) {
        whole = false;
        continue;
      }
      const given = stepsFor(filled(proposal, found.values), { cwd, door, assigned, ...machine });
      if (typeof given === 'string') {
        whole = false;
        const message = `${proposal.reason}, but rule ${id} could not name it: ${given}`;
        planned.gaps.push({ code: 'unresolved', message, blocking });
        continue;
      }
      planned.steps.push(...given.steps.map((step) => ({ ...step, rule: id, ...(!blocking && { precaution: true }) })));
      planned.gaps.push(...given.gaps.map((gap) => ({ ...gap, blocking: gap.blocking && blocking })));
    }
    explained ||= whole;
  }
  return { ...planned, explained };
}

export function isTyped({ kind }: Proposal): boolean {
  return kind === 'like' || kind === 'typed';
}

/** A copy of a proposal with each of its words changed. Its reason is not one of them. */
export function mapWords(proposal: Proposal, change: (word: string) => string): Proposal {
  switch (proposal.kind) {
    case 'files':
      return { ...proposal, paths: proposal.paths.map(change) };
    case 'command':
      return { ...proposal, command: proposal.command.map(change), restore: proposal.restore?.map(change) };
    case 'like':
      return { ...proposal, command: proposal.command.map(change) };
    case 'typed': {
      const text = JSON.stringify(proposal.target);
      return { ...proposal, target: JSON.parse(text, (_, leaf) => (typeof leaf === 'string' ? change(leaf) : leaf)) };
    }
  }
}

function filled(proposal: Proposal, values: Map<string, string>): Proposal {
  return mapWords(proposal, (word) =>
    word.replace(CAPTURE, (spelled: string, name: string, at: number) => {
      const value = values.get(name) ?? spelled;
      if (!isTyped(proposal) || spelled === word) return value;
      const isQuoted = word.slice(0, at).split(/['"]/).length % 2 === 0;
      return ENDS_STRING.test(value) || (!isQuoted && ENDS_WORD.test(value)) ? ANY_VALUE : value;
    }),
  );
}

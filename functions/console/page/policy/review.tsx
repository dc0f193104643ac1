import type { JSX } from 'preact';
import type { Policy } from '../../../../shared/protocol/backups/policy.ts';
import type { PolicyPreview, Shortened } from '../../../../shared/protocol/backups/retention.ts';
import { pages } from '../api.ts';
import { count, date, moment, size } from '../format.ts';
import { useLoad } from '../load.ts';
import { Confirm } from '../ui/dialog.tsx';
import { Notice } from '../ui/layout.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { type Change, changesBetween } from './draft.ts';

const EXAMPLES = 5;

interface Effect {
  backups: number;
  bytes: number;
  /** How many backups would expire as soon as the delay ends. */
  atOnce: number;
  examples: Shortened[];
  effectiveAt?: string;
}

interface Props {
  before: Policy;
  after: Policy;
  save(): Promise<void>;
  onClose(): void;
}

/** Confirms a policy change. Saving is disabled until every backup that it would expire has been counted. */
export function Review({ before, after, save, onClose }: Props): JSX.Element {
  const load = useLoad<Effect>((signal, show) => effectOf(after, signal, show));
  const minimum = after.retention.minimumDays;
  return (
    <Confirm
      title="Review the changes"
      verb="Save policy"
      danger={Boolean(load.value?.backups)}
      disabled={load.busy || Boolean(load.failure)}
      run={save}
      onClose={onClose}
    >
      <Changes changes={changesBetween(before, after)} />
      {minimum > before.retention.minimumDays && (
        <Notice tone="warn">{`Nobody will be able to delete a backup for ${count(minimum, 'day')}. For the backups that this covers, it cannot be taken back.`}</Notice>
      )}
      <Loaded load={load}>{(effect) => <Expiring effect={effect} whole={!load.busy && !load.failure} />}</Loaded>
    </Confirm>
  );
}

export function Changes({ changes }: { changes: Change[] }): JSX.Element {
  return (
    <Table label="Changes" columns={['Setting', 'From', 'To']}>
      <tbody class="changes">
        {changes.map(({ setting, from, to }) => (
          <tr key={setting.name}>
            <td>{setting.label}</td>
            <td class="quiet">{from}</td>
            <td>
              <strong>{to}</strong>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function Expiring({ effect, whole }: { effect: Effect; whole: boolean }): JSX.Element {
  const { backups, bytes, atOnce, examples, effectiveAt = '' } = effect;
  if (!whole)
    return <Notice tone="plain">{`Counting what would expire sooner: ${count(backups, 'backup')} so far…`}</Notice>;
  if (backups === 0) return <Notice tone="good">No existing backup would expire sooner.</Notice>;
  return (
    <>
      <Notice tone="warn">
        {`${count(backups, 'backup')} (${size(bytes)}) would expire sooner. None does before ${moment(effectiveAt)}${atOnce > 0 ? `, when ${count(atOnce, 'backup')} would` : ''}. Until then, setting this back loses nothing.`}
      </Notice>
      <Table label="The oldest of them" columns={['Backup', 'Member', 'Expires', 'Would expire']}>
        <tbody>
          {examples.map(({ id, member, expiresAt, wouldExpireAt }) => (
            <tr key={id}>
              <td class="mono tight">{id}</td>
              <td class="wrap">{member}</td>
              <td class="quiet tight">{date(expiresAt)}</td>
              <td class="tight">{date(wouldExpireAt)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
    </>
  );
}

async function effectOf(body: Policy, signal: AbortSignal, show: (part: Effect) => void): Promise<Effect> {
  let effect: Effect = { backups: 0, bytes: 0, atOnce: 0, examples: [] };
  for await (const { items, effectiveAt } of pages<PolicyPreview>('POST', 'policy/preview', {
    body,
    signal,
    query: { limit: 500 },
  })) {
    effect = {
      backups: effect.backups + items.length,
      bytes: items.reduce((sum, { bytes }) => sum + bytes, effect.bytes),
      atOnce: effect.atOnce + items.filter(({ wouldExpireAt }) => wouldExpireAt <= (effectiveAt ?? '')).length,
      examples: [...effect.examples, ...items].slice(0, EXAMPLES),
      effectiveAt: effect.effectiveAt ?? effectiveAt,
    };
    show(effect);
  }
  return effect;
}

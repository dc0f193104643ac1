import { expect, test } from 'vitest';
import { leaving } from '../../../../sdk/kinds/kubernetes/cascade.ts';
import { mergeObject } from '../../../../sdk/kinds/kubernetes/merge.ts';
import { byId } from '../../../../sdk/kinds/kubernetes/objects.ts';

const object = (kind: string, name: string, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'n', uid: name, ...metadata },
});
const ownedBy = (...names: string[]) => ({
  ownerReferences: names.map((name) => ({ apiVersion: 'v1', kind: 'Secret', name, uid: name })),
});

test('an object counts as gone as soon as nothing can stop its deletion', () => {
  const ending = { deletionTimestamp: '2026-01-01T00:00:00Z' };
  const live = byId([
    object('Secret', 'child', ownedBy('deleted')),
    object('Secret', 'grandchild', ownedBy('child')),
    object('Secret', 'shared', ownedBy('deleted', 'ring')),
    object('Secret', 'ring', ownedBy('ring')),
    object('Secret', 'stranger', ownedBy('not-asked-for')),
    object('Secret', 'orphaning', { ...ending, finalizers: ['orphan'] }),
    object('Secret', 'orphan', ownedBy('orphaning')),
    object('Namespace', 'old', { ...ending, namespace: undefined }),
    object('Secret', 'inside', { namespace: 'old' }),
  ]);
  const gone = leaving(live, new Set([...live.keys(), 'n/Secret/deleted']));
  expect(Array.from(gone, (id) => id.split('/')[2])).toEqual(['child', 'grandchild', 'orphaning', 'old', 'inside']);
});

test.each([
  [{ a: 1 }, { a: 2 }, { a: 2, b: 3 }, { a: 1, b: 3 }],
  [undefined, { a: 1 }, { a: 1, b: 2 }, { b: 2 }],
  [{ a: 1 }, undefined, { constructor: 2 }, { a: 1, constructor: 2 }],
  [{ a: 1 }, { a: 2 }, { a: 3 }, 'conflict'],
  [[1], [2], [2, 3], 'conflict'],
])('%j, changed to %j and then to %j, merges to %j', (...versions) => {
  const [before, after, now] = versions.map((data) => ({ ...object('ConfigMap', 'a'), data }));
  expect(mergeObject(before, after, now)?.data ?? 'conflict').toEqual(versions[3]);
});

import { KubernetesTarget } from '../../../shared/kinds/kubernetes/target.ts';
import { pathScreen } from '../common/screens.ts';
import type { Driver, SavedItem } from '../driver.ts';
import { type FileItem, sameFile } from '../files/index.ts';
import { apply } from './apply.ts';
import { mergeObject } from './merge.ts';
import { read } from './read.ts';
import { resolve } from './resolve.ts';
import { type ObjectMeta, sameObject, textOf } from './saved.ts';
import { type ClusterScope, covers, describeKey, type Meta, narrow } from './scope.ts';

export { pinPods } from './connect.ts';

/** A cluster's objects by namespace, type and name, and the files of claims whose volumes a call erases. */
export const kubernetes: Driver<unknown, ClusterScope, Meta> = {
  kind: 'kubernetes',
  ordered: true,
  resolve: (target, door, limits) => resolve(KubernetesTarget.parse(target), door, limits),
  read,
  narrow,
  covers,
  describe: describeKey,
  /** A volume's keys do not say where it was mounted. */
  screen: (_, { paths }) => pathScreen(paths.map((pattern) => pattern.replace(/^\/(?:.*\/)?(?=.)/, ''))),
  text: (_, meta) =>
    'object' in meta ? textOf(meta) : `${[meta.type, meta.mode.toString(8), meta.target].join(' ').trim()}\n`,
  same: (a, b) =>
    isObject(a) && isObject(b) ? sameObject(a.meta.object, b.meta.object) : sameFile(a as FileItem, b as FileItem),

  merge(before, after, now) {
    if (!isObject(before) || !isObject(after) || !isObject(now)) return undefined;
    const object = mergeObject(before.meta.object, after.meta.object, now.meta.object);
    return object && { ...now, meta: { ...now.meta, object } };
  },

  apply,
};

function isObject(item: SavedItem<Meta>): item is SavedItem<ObjectMeta> {
  return 'object' in item.meta;
}

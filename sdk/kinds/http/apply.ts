import { type Ending, failed, Unwritten } from '../common/attempt.ts';
import { digestOf } from '../common/items.ts';
import type { Change, Outcome } from '../driver.ts';
import { changedFields } from './fields.ts';
import type { HttpMeta, Parent, Present, Saved } from './resource.ts';
import { keyOf, type Level, parentPath, pathOf, type Tree } from './tree.ts';

/** One batch of changes. Paths are the backup's. */
export class Writer {
  readonly #endings = new Map<string, Ending>();
  #present = new Map<string, Present>();
  #unread: string[] = [];

  constructor(private readonly tree: Tree) {}

  async write(changes: readonly Change<HttpMeta>[]): Promise<Outcome[]> {
    const { scope } = this.tree.root;
    const jobs = changes
      .map(({ key, to }) => ({ path: pathOf(scope, key), levels: this.tree.levels(pathOf(scope, key)), to }))
      .sort((a, b) => inOrder(a.levels, b.levels));
    await this.#look();

    // Remove first: a resource that the call made may have the name of the one that it replaced.
    const leaving = new Set(jobs.flatMap(({ path, to }) => (to ? [] : [path])));
    for (const path of leaving) await this.#attempt(path, () => this.#remove(path, leaving));

    const made: [string, Saved][] = [];
    for (const { path, levels, to } of jobs) {
      if (!to) continue;
      const present = this.#present.get(path);
      await this.#attempt(path, () => (present ? update(present, to) : this.#create(path, levels, to)));
      if (!present && this.#present.has(path)) made.push([path, to]);
    }
    if (made.length > 0) await this.#settle(made);
    return [...this.#endings].map(([path, ending]) => ({ key: keyOf(scope, path), ...ending }));
  }

  async #look(): Promise<void> {
    this.#present = new Map();
    this.#unread = [];
    for await (const visit of this.tree.walk()) {
      if ('saved' in visit) this.#present.set(visit.saved, visit.present);
      else this.#unread.push(pathOf(this.tree.root.scope, visit.key));
    }
  }

  async #attempt(path: string, work: () => Promise<Ending | undefined>): Promise<void> {
    const ending = await work().catch(failed);
    this.#endings.set(path, ending ?? this.#endings.get(path) ?? { status: 'applied' });
  }

  async #remove(path: string, leaving: ReadonlySet<string>): Promise<Ending | undefined> {
    const present = this.#present.get(path);
    if (!present) return undefined;
    const below = present.resource.children ? [...this.#present.keys()].filter((p) => p.startsWith(`${path}/`)) : [];
    if (below.some((each) => !leaving.has(each))) return { status: 'kept', detail: 'it holds later work' };
    if (this.#unread.some((each) => each.startsWith(`${path}/`))) throw new Error('a part of it cannot be read');
    if (!present.resource.remove) throw new Unwritten('manual', 'the service has no way to remove it');
    await present.resource.remove(present);
    for (const each of [path, ...below]) this.#present.delete(each);
    return undefined;
  }

  async #create(path: string, levels: Level[], to: Saved): Promise<Ending | undefined> {
    const { tree } = this;
    const level = levels.at(-1) as Level;
    const parent = await this.#parentOf(path);
    if (!level.resource.create) throw new Unwritten('manual', 'the service has no way to make it again');
    const { id, note } = await level.resource.create(parent, to, level.id);
    const now = `${parent.path}${level.prefix}/${id}`;
    tree.root.moves.record(path, now);

    const { resource } = level;
    const found = resource.children && (await tree.child(parent, { ...level, id }));
    const bare = { ...parent, parent, resource, id, fields: {}, path: now, url: tree.root.url + now };
    this.#present.set(path, { ...(found ?? bare), fresh: true });
    if (now === path && note === undefined) return undefined;
    const newKey = keyOf(tree.root.scope, now);
    const detail = [now !== path && `it is now ${newKey}`, note].filter(Boolean).join('; ');
    return { status: 'recreated', newKey, detail, final: true };
  }

  async #parentOf(path: string): Promise<Parent> {
    const above = parentPath(path);
    if (above === '') return this.tree.root;
    const { status } = this.#endings.get(above) ?? {};
    const parent = this.#present.get(above) ?? (status ? undefined : await this.tree.find(above));
    if (parent) return parent;
    const why = 'what it belongs to is not there';
    throw status === 'manual' ? new Unwritten(status, why) : new Error(why);
  }

  /** Sets what could not be set at creation, children first: a locked issue takes no comments. Then checks it all. */
  async #settle(made: readonly [string, Saved][]): Promise<void> {
    const differing = (path: string, { meta }: Saved): string[] =>
      Object.keys(changedFields(this.#present.get(path)?.fields ?? {}, meta.fields));
    await this.#look();
    const unsettled = made.filter(([path, to]) => this.#present.has(path) && differing(path, to).length > 0);
    for (const [path, to] of unsettled.reverse()) {
      await this.#attempt(path, () => update(this.#present.get(path) as Present, to));
    }
    if (unsettled.length > 0) await this.#look();

    for (const [path, to] of made) {
      const { status, newKey = 'its old address' } = this.#endings.get(path) ?? {};
      if (status !== 'recreated') continue;
      await this.#attempt(path, async () => {
        const present = this.#present.get(path);
        if (!present) throw new Error(`it was made again as ${newKey}, but cannot be read there`);
        const same = to.meta.byFields || (await digestOf(present.content)) === (await digestOf(to.content));
        const wrong = [...differing(path, to), ...(same ? [] : ['content'])];
        if (wrong.length > 0) throw new Error(`it is back as ${newKey}, but differs in ${wrong.join(', ')}`);
        return undefined;
      });
    }
  }
}

async function update(present: Present, to: Saved): Promise<undefined> {
  if (!present.resource.update) throw new Unwritten('manual', 'the service has no way to change it');
  await present.resource.update(present, changedFields(present.fields, to.meta.fields), to);
}

const NUMERIC = new Intl.Collator('en', { numeric: true });

/** Parents first, kinds in their service's order, and siblings as they were made. */
function inOrder(a: readonly Level[], b: readonly Level[]): number {
  for (const [at, one] of a.entries()) {
    const other = b[at];
    const order = other ? one.rank - other.rank || NUMERIC.compare(one.id, other.id) : 1;
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

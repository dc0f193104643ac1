import type { Door } from '../../system/doors/door.ts';
import { gapOf } from '../../system/gap-error.ts';
import { Moves } from '../common/moves.ts';
import type { Unread } from '../driver.ts';
import { Api } from './api.ts';
import { type Found, type HttpScope, idAt, type Parent, type Present, type Resource } from './resource.ts';
import { topOf } from './services/index.ts';

/** A resource that is there, under the path that the backup knows it by. */
export interface Visit {
  saved: string;
  present: Present;
}

export interface Level {
  resource: Resource;
  /** The path up to the id: empty at the top, else `/NAME`. */
  prefix: string;
  id: string;
  /** The resource type's position among its parent's children. */
  rank: number;
}

export function keyOf({ base, ending = '' }: HttpScope, path: string): string {
  return base + path + ending;
}

export function pathOf({ base, ending = '' }: HttpScope, key: string): string {
  return key.slice(base.length, key.length - ending.length);
}

export function parentPath(path: string): string {
  return path.split('/').slice(0, -2).join('/');
}

/** A scope's resources on their server. */
export class Tree {
  private constructor(readonly root: Parent) {}

  static async open(scope: HttpScope, door: Door): Promise<Tree> {
    const api = await Api.open(scope.base, scope.access, scope.reach, door);
    const moves = new Moves(scope.ownFolder, keyOf(scope, ''), scope.since);
    return new Tree({ api, scope, moves, path: '', url: scope.base });
  }

  levels(path: string): Level[] {
    const [, first, ...parts] = path.split('/');
    if (first === undefined) return [];
    const levels: Level[] = [{ resource: topOf(this.root.scope), prefix: '', id: first, rank: 0 }];
    for (let at = 0; at < parts.length; at += 2) {
      const children = Object.entries(levels.at(-1)?.resource.children ?? {});
      const rank = children.findIndex(([name]) => name === parts[at]);
      const [name, resource] = children[rank] ?? [];
      if (!resource) throw new Error(`this version does not know the ${parts[at]} of ${this.root.scope.service}`);
      levels.push({ resource, prefix: `/${name}`, id: parts[at + 1] ?? '', rank });
    }
    return levels;
  }

  /** The resource that the backup has at this path, wherever it is now. */
  async find(path: string): Promise<Present | undefined> {
    let [saved, present]: [string, Present | undefined] = ['', undefined];
    for (const level of this.levels(path)) {
      saved += `${level.prefix}/${level.id}`;
      const id = idAt(this.root.moves.now(saved)) ?? level.id;
      present = await this.child(present ?? this.root, { ...level, id });
      if (!present) return undefined;
    }
    return present;
  }

  async child(parent: Parent, { resource, prefix, id }: Level): Promise<Present | undefined> {
    const found = await (resource.get?.(parent, id) ??
      resource.list(parent).then((all) => all.find((each) => each.id === id)));
    return found && place(parent, resource, prefix, { ...found, id });
  }

  /** Everything in the scope, each parent before its children. */
  async *walk(): AsyncIterable<Visit | Unread> {
    const { scope } = this.root;
    if (scope.path === '') return yield* this.#members(this.root, '', '', topOf(scope));
    const present = await this.find(scope.path);
    if (present) yield* this.#from({ saved: scope.path, present });
  }

  async *#from(visit: Visit): AsyncIterable<Visit | Unread> {
    const { scope } = this.root;
    yield visit;
    for (const [name, resource] of Object.entries((scope.deep && visit.present.resource.children) || {})) {
      const isTarget = visit.saved === scope.path;
      if (isTarget && name !== (scope.only ?? name)) continue;
      if (resource.onlyBelowTarget && !isTarget && !scope.only) continue;
      try {
        yield* this.#members(visit.present, visit.saved, `/${name}`, resource);
      } catch (error) {
        this.root.api.door.signal.throwIfAborted();
        const key = keyOf(scope, `${visit.saved}/${name}/`);
        yield { key, prefix: true, gap: gapOf(error, key, 'unreadable') };
      }
    }
  }

  async *#members(parent: Parent, above: string, prefix: string, resource: Resource): AsyncIterable<Visit | Unread> {
    const { moves } = this.root;
    // An entry can be on two pages of a list that changes while it is read.
    for (const found of new Map((await resource.list(parent)).map((each) => [each.id, each])).values()) {
      const present = place(parent, resource, prefix, found);
      const saved = moves.saved(present.path) ?? `${above}${prefix}/${found.id}`;
      // Skip an unrelated resource that was given the id of one that has moved.
      if ((moves.now(saved) ?? present.path) === present.path) yield* this.#from({ saved, present });
    }
  }
}

function place(parent: Parent, resource: Resource, prefix: string, found: Found): Present {
  const { api, scope, moves } = parent;
  const path = `${parent.path}${prefix}/${found.id}`;
  return { ...found, api, scope, moves, parent, resource, path, url: scope.base + path };
}

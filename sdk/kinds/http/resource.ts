import type { HttpAccess, HttpTarget } from '../../../shared/kinds/http/target.ts';
import type { Gap } from '../../../shared/protocol/gap.ts';
import type { JsonObject } from '../common/json.ts';
import type { Moves } from '../common/moves.ts';
import type { Content, Json, StoredItem } from '../driver.ts';
import type { Api } from './api.ts';
import type { Reach } from './reach.ts';

/** Where in a service a request aims. An item's key is `base`, its path, and `ending`. */
export interface Place {
  service: string;
  /** The address of the outermost collection. */
  base: string;
  /** `/ID`, then `/NAME/ID` for each level below. Empty for every member of that collection. */
  path: string;
  ending?: string;
  /** The query that picks the members, when `path` is empty. */
  filter?: string;
  /** What belongs to the resource is at stake too. */
  deep: boolean;
  /** Of what belongs to it, only the children of this name. */
  only?: string;
  /** A repository's stars and watchers are at stake, and can be given back. */
  followers?: boolean;
  /** What the request may destroy beside that. */
  gaps?: Gap[];
}

export interface HttpScope extends Place {
  method: HttpTarget['method'];
  access: HttpAccess;
  reach: Reach;
  ownFolder: string;
  /** When the backup was made, in milliseconds since 1970. */
  since: number;
  /** The server could not be read, for the reason in `gaps`. */
  blind?: boolean;
}

export interface HttpMeta {
  /** What can be written back, and is compared. */
  fields: JsonObject;
  /** All that the server said, with authors and dates. */
  record?: Json;
  /** The content's bytes may differ while `fields` are equal, and are not compared. */
  byFields?: boolean;
}

export type Saved = StoredItem<HttpMeta>;

/** A resource as the server has it now. */
export interface Found extends HttpMeta {
  id: string;
  content?: Content;
}

/** The outermost collection, or a resource in which others live. */
export interface Parent {
  api: Api;
  scope: HttpScope;
  moves: Moves;
  /** Its path today. `url` is `base` with it. */
  path: string;
  url: string;
  record?: Json;
  /** This undo has just made it. */
  fresh?: boolean;
}

export interface Present extends Parent, Found {
  parent: Parent;
  resource: Resource;
}

/** One type of thing that a service keeps. A way of writing that the service lacks is left out, and is then manual. */
export interface Resource {
  list(parent: Parent): Promise<Found[]>;
  /** By default it is looked for in the list. */
  get?(parent: Parent, id: string): Promise<Found | undefined>;
  /** Fields that it cannot set are left to `update`. `note` says how it differs from the original. */
  create?(parent: Parent, saved: Saved, oldId: string): Promise<{ id: string; note?: string }>;
  /** `changed` holds the saved value of each field that differs, or `undefined` if it had none. */
  update?(present: Present, changed: JsonObject, saved: Saved): Promise<unknown>;
  remove?(present: Present): Promise<unknown>;
  /** What goes with it, by name, in the order in which they are made again. */
  children?: Record<string, Resource>;
  /** It is read only when its parent is what the request names, for otherwise it is saved in another way. */
  onlyBelowTarget?: boolean;
  /** What is lost with it and cannot be written back. It is saved in the record. */
  history?(present: Present): Promise<JsonObject>;
}

/** What is known of one family of APIs. A new one is one file, and one line in `services/index.ts`. */
export interface Service {
  /** The names that its places have as `service`. */
  names: readonly string[];
  /** Undefined if the address is none that it knows. It may read. */
  recognise(target: HttpTarget, api: Api): Promise<Place | undefined>;
  top(place: Place): Resource;
}

/** Thrown where the service has no way to write something. */
export class Manual extends Error {}

/** Thrown where writing would overwrite later work that no item shows. */
export class Overtaken extends Error {}

/** A gap that does not stop the call. */
export function caveat(code: Gap['code'], message: string): Gap {
  return { code, message, blocking: false };
}

import type { HttpAccess, HttpTarget } from '../../../shared/kinds/http/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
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
  /** The resource's children are at risk too. */
  deep: boolean;
  /** Limits the children to those of this name. */
  only?: string;
  /** A repository's stars and watchers are at stake, and can be given back. */
  followers?: boolean;
  /** Other state that the request may destroy. */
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
  /** The fields that can be written back, and are compared. */
  fields: JsonObject;
  /** The server's full response, with authors and dates. */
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
  /** The current path. `url` is `base` plus this path. */
  path: string;
  url: string;
  record?: Json;
  /** This undo has just created the resource. */
  fresh?: boolean;
}

export interface Present extends Parent, Found {
  parent: Parent;
  resource: Resource;
}

/** A type of resource in a service. Omit a write method that the service lacks; that write is then manual. */
export interface Resource {
  list(parent: Parent): Promise<Found[]>;
  /** Defaults to searching the list. */
  get?(parent: Parent, id: string): Promise<Found | undefined>;
  /** Fields that it cannot set are left to `update`. `note` says how it differs from the original. */
  create?(parent: Parent, saved: Saved, oldId: string): Promise<{ id: string; note?: string }>;
  /** `changed` holds the saved value of each field that differs, or `undefined` if it had none. */
  update?(present: Present, changed: JsonObject, saved: Saved): Promise<unknown>;
  remove?(present: Present): Promise<unknown>;
  /** Child resources by name, in the order in which they are recreated. */
  children?: Record<string, Resource>;
  /** Read only when the request names its parent. Otherwise the resource is saved in another way. */
  onlyBelowTarget?: boolean;
  /** Data that is lost with the resource and cannot be written back. Saved in the record. */
  history?(present: Present): Promise<JsonObject>;
}

/** An adapter for one family of APIs. A new one is one file, and one line in `services/index.ts`. */
export interface Service {
  /** The names that its places have as `service`. */
  names: readonly string[];
  /** Undefined if the service does not recognise the address. May send read requests. */
  recognise(target: HttpTarget, api: Api): Promise<Place | undefined>;
  top(place: Place): Resource;
}

/** A gap that does not stop the call. */
export function caveat(code: Gap['code'], message: string): Gap {
  return { code, message, blocking: false };
}

/** The id at the end of a resource's path. */
export function idAt(path: string | undefined): string | undefined {
  return path?.split('/').at(-1);
}

import EventEmitter from 'node:events';
import type { Channel } from './channel.ts';
import type { Connection, Conversation, Handle } from './connection.ts';
import { hook, type Members } from './hooks.ts';
import { LIBRARIES, type Library } from './libraries.ts';
import { tlsSettings } from './tls.ts';

/** Past this many clients that have not connected yet, those that were collected are dropped. */
const MOST_WAITING = 1024;

/**
 * The logins of PostgreSQL, MySQL and MongoDB. Their passwords never pass in the clear, so they are read from the
 * client object that owns a socket. Each such object is an `EventEmitter`, and is known by its methods as it is made.
 * That works however the library was loaded, and changes nothing in it.
 */
export class DatabaseClients {
  /** Clients that have not written yet, oldest first. */
  readonly #waiting = new Map<WeakRef<Members>, Library>();
  #limit = MOST_WAITING;

  constructor(private readonly channel: Channel) {
    const known = new WeakMap<object, Library | null>();
    hook(EventEmitter, 'init', {
      before: (_, emitter) => {
        const prototype = Object.getPrototypeOf(emitter);
        let library = known.get(prototype);
        if (library === undefined) {
          library = LIBRARIES.find(({ methods }) => methods.every((name) => name in prototype)) ?? null;
          known.set(prototype, library);
          if (library) channel.holdOnce({ does: 'client', engine: library.engine });
        }
        if (library?.session) this.#add(emitter, library);
      },
    });
  }

  /** `undefined` if no known client owns the connection. */
  conversation({ handle, address }: Connection): Conversation | undefined {
    for (const [reference, { engine, session }] of this.#waiting) {
      const client = reference.deref();
      const writer = client && (Object(session?.socket(client))._handle as Handle | undefined);
      if (!client || !session || (writer?._parent ?? writer) !== handle) continue;
      this.#waiting.delete(reference);
      const reported = new Set<string | undefined>();
      return (pieces, tls) => {
        for (const database of session.databases(client, pieces).filter((name) => !reported.has(name))) {
          const login = session.login(client, tls && tlsSettings(tls));
          this.channel.holdOnce({ does: 'database', engine, address, database, ...login });
          reported.add(database);
        }
      };
    }
    return undefined;
  }

  #add(client: Members, library: Library): void {
    this.#waiting.set(new WeakRef(client), library);
    if (this.#waiting.size < this.#limit) return;
    for (const reference of this.#waiting.keys()) if (!reference.deref()) this.#waiting.delete(reference);
    this.#limit = this.#waiting.size * 2 + MOST_WAITING;
  }
}

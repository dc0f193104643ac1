import fs from 'node:fs';
import path from 'node:path';
import { canonicalJson } from '../../../shared/format/json.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { keyOf, PRESUMED_RUNNING_MILLISECONDS } from '../../core/capture/calls.ts';
import type { Message } from '../../kinds/common/mcp/messages.ts';
import type { Env } from '../../system/doors/door.ts';
import { ownFolder } from '../../system/home.ts';
import {
  forgetOld,
  ifPresent,
  listFolder,
  makePrivateFolder,
  readDisposable,
  writeWhole,
} from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';

/** What a hook knows about an MCP call that the server is not told. */
export interface Sighting extends Pick<ToolCall, 'id' | 'session'> {
  /** The call's key among the calls in flight. */
  key: string;
}

/** The MCP calls that hooks have seen, and that have not reached their server yet. */
export class Sightings {
  readonly #folder: string;

  constructor(env: Env) {
    this.#folder = path.join(ownFolder(env), 'mcp/seen');
  }

  note(call: ToolCall): void {
    const sighting: Sighting = { key: keyOf(call), id: call.id, session: call.session };
    forgetOld(this.#folder, PRESUMED_RUNNING_MILLISECONDS);
    try {
      makePrivateFolder(this.#folder);
      writeWhole(this.#fileOf(call), JSON.stringify(sighting), { durable: false });
    } catch {
      // A full disk must not change the hook's answer. Without the sighting, the proxy backs the call up itself.
    }
  }

  forget(call: ToolCall): void {
    fs.rmSync(this.#fileOf(call), { force: true });
  }

  /**
   * Consumes the sighting of this request to `server`. Without a call id, returns none if two sessions made the same
   * call.
   */
  take(server: string, { name, arguments: input, _meta: meta }: NonNullable<Message['params']>): Sighting | undefined {
    forgetOld(this.#folder, PRESUMED_RUNNING_MILLISECONDS);
    const id = meta?.['claudecode/toolUseId'] ?? meta?.callId;
    // With several servers, OpenHands puts the server's name before each tool's.
    const prefixes = [name, `${server}_${name}`].map((tool) => `${fingerprintOf(tool, input)}.`);
    const alike = listFolder(this.#folder)
      .filter((entry) => prefixes.some((prefix) => entry.startsWith(prefix)))
      .map((entry) => path.join(this.#folder, entry))
      .flatMap((file) => {
        const sighting = readDisposable<Sighting>(file);
        return sighting && (id === undefined || sighting.id === id) ? [{ file, sighting }] : [];
      });
    const [first] = alike;
    if (!first || alike.some(({ sighting }) => sighting.session !== first.sighting.session)) return undefined;
    return ifPresent(() => {
      fs.unlinkSync(first.file);
      return first.sighting;
    });
  }

  #fileOf(call: ToolCall): string {
    return path.join(this.#folder, `${fingerprintOf(call.input.name, call.input.arguments)}.${keyOf(call)}`);
  }
}

/** A harness may order an object's fields in one way for its hooks and in another for its servers. */
function fingerprintOf(tool: unknown, input: unknown): string {
  return hashOf(canonicalJson([tool, input ?? {}])).slice(0, 22);
}

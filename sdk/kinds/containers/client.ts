import { engineClient } from '../../../shared/doors/engine.ts';
import { volumeFunctions } from '../../../shared/kinds/containers/commands.ts';
import type { Engine } from '../../../shared/protocol/servers/engine.ts';
import type { Door, RunOptions } from '../../system/doors/door.ts';
import { batches } from '../common/batches.ts';

export interface Volume {
  Name: string;
  Driver: string;
  Mountpoint: string;
  Labels: Record<string, string> | null;
  Options: Record<string, string> | null;
}

export interface Mount {
  Type: string;
  Name?: string;
  Source: string;
  Destination: string;
  Mode?: string;
  RW: boolean;
}

/** What Docker and Podman agree on. */
export interface Container {
  Id: string;
  Name: string;
  Image: string;
  State: { Status: string };
  Mounts: Mount[] | null;
  Config: Record<string, unknown> & { Image: string; Labels: Record<string, string> | null };
  HostConfig: Record<string, unknown>;
}

/** A container engine, through the call's own client. */
export class Client {
  constructor(
    readonly engine: Engine,
    readonly door: Door,
  ) {}

  /** What a subcommand prints. Throws what the client said if it fails. */
  text(args: readonly string[], input?: RunOptions['input']): Promise<string> {
    return this.#succeed([...engineClient(this.engine), ...args], input);
  }

  stream(args: readonly string[]): AsyncIterable<Buffer> {
    return this.door.stream([...engineClient(this.engine), ...args]);
  }

  /** Runs one of `volumeFunctions`. */
  call(args: readonly string[], input?: RunOptions['input']): Promise<string> {
    return this.#succeed(this.#calling(args), input);
  }

  streamCall(args: readonly string[]): AsyncIterable<Buffer> {
    return this.door.stream(this.#calling(args));
  }

  volumes(): Promise<Volume[]> {
    return this.#inspect('volume', ['volume', 'ls', '-q']);
  }

  async containers(): Promise<Container[]> {
    const found = await this.#inspect<Container>('container', ['ps', '-aq', '--no-trunc']);
    return found.map((container) => ({ ...container, Name: container.Name.replace(/^\//, '') }));
  }

  async #inspect<Found>(kind: string, listing: string[]): Promise<Found[]> {
    const found: Found[] = [];
    for (const names of batches((await this.text(listing)).match(/\S+/g) ?? [], String)) {
      // A container or volume removed since the listing fails the command, which still prints the rest.
      const { status, stdout, stderr } = await this.door.run([...engineClient(this.engine), kind, 'inspect', ...names]);
      if (status !== 0 && !/no such (?:volume|container|object)/i.test(stderr)) throw new Error(stderr.trim());
      found.push(...JSON.parse(String(stdout)));
    }
    return found;
  }

  #calling(args: readonly string[]): string[] {
    return ['sh', '-c', `${volumeFunctions(this.engine)}\n"$@"`, 'sh', ...args];
  }

  async #succeed(argv: readonly string[], input?: RunOptions['input']): Promise<string> {
    const { status, stdout, stderr } = await this.door.run(argv, { input });
    if (status !== 0) throw new Error(stderr.trim() || `${this.engine.client} exited with ${status}`);
    return String(stdout);
  }
}

export function isRunning({ State }: Container): boolean {
  return ['running', 'restarting', 'stopping'].includes(State.Status);
}

export function volumesOf({ Mounts }: Container): string[] {
  return (Mounts ?? []).flatMap(({ Type, Name }) => (Type === 'volume' && Name ? [Name] : []));
}

import { isLiteral, unknown } from '../arg.ts';
import { type Context, doubt, perhaps } from '../context.ts';
import { LIMITS } from '../limits.ts';
import { merge, type State, sameState } from '../state.ts';
import type { Value } from '../stream.ts';
import { define, variable, workingFolder } from '../variables.ts';
import { Files } from '../windows/files.ts';
import { windowsVariable } from '../windows/programs.ts';
import type { Jump, Node } from './tree.ts';
import {
  ANY,
  type Block,
  either,
  elementsOf,
  fileItem,
  NOTHING,
  type PsValue,
  sequence,
  some,
  summaryOf,
  TEXT,
  textsOf,
} from './values.ts';

/** All that later statements depend on. It covers every way to the statement, and is replaced but never changed. */
interface Snapshot {
  /** By names in lower case. A function is `function:NAME`. */
  variables: ReadonlyMap<string, PsValue>;
  folder: PsValue;
  /** What `Pop-Location` returns to. It goes with the folder, so it is not scoped. */
  stack: readonly PsValue[];
  /** The process: its environment, its input, and the folder where it started, which .NET goes on using. */
  process: State;
}

const READ_ONLY = /^(?:home|true|false|null|host|error|pid|pshome|psversiontable|is(?:windows|linux|macos|coreclr))$/;
const AUTOMATIC =
  /^(?:[$^?]|ps\w+|\w+preference|matches|input|myinvocation|lastexitcode|profile|executioncontext|foreach|switch)$/;
/** These change what later commands mean. */
const STEERING = /^(?:ofs|psdefaultparametervalues|psnativecommandargumentpassing)$/;
const MOST_ROUNDS = 6;

/** One PowerShell, as it is followed. */
export class Session {
  now: Snapshot;
  /** No way leads to this point. */
  ended = false;
  /** A profile, an earlier call or code that was not read may have set variables. */
  inherits: boolean;
  /** `throw` may not stop the script. */
  ignoresErrors = false;
  /** Script blocks that were written, and that nothing was seen to run. */
  readonly unused = new Map<Node, Block>();
  readonly #landings: { jumps: readonly Jump[]; ends: Snapshot[] }[] = [];
  /** For each inner scope, the variables that it set in an outer one. */
  readonly #scopes: Set<string>[] = [];

  constructor(
    private readonly start: State,
    public context: Context,
    /** The grammar is recursive, so cmdlets and methods call back through this. */
    readonly follow: (body: readonly Node[], session: Session) => PsValue,
  ) {
    const variables = new Map([['pwd', fileItem(workingFolder(start, context), true)]]);
    this.now = { variables, folder: start.cwd, stack: [], process: start };
    this.inherits = !start.options.has('noprofile');
  }

  get onWindows(): boolean {
    return this.context.dialect !== 'pwsh';
  }

  get home(): Value {
    return this.#environment(this.onWindows ? 'USERPROFILE' : 'HOME', this.start) ?? TEXT;
  }

  doubt(why: string): void {
    doubt(this.context, why);
  }

  get(spelled: string): PsValue {
    if (/^env:/i.test(spelled)) return this.#environment(spelled.slice(4), this.now.process);
    const name = spelled.toLowerCase().replace(/^using:|^psitem$/, (found) => (found === 'psitem' ? '_' : ''));
    if (name === 'true' || name === 'false' || name === 'null') return name === 'null' ? null : name === 'true';
    if (name === 'home') return this.home;
    if (name.includes(':') && !name.startsWith('function:'))
      return /^(?:script|global):/.test(name) && this.#scopes.length === 0 ? this.get(name.slice(7)) : ANY;
    return this.#lookUp(name, this.now);
  }

  set(spelled: string, value: PsValue): void {
    const [, scope = '', name = ''] = /^(?:(\w+):)?(.*)$/s.exec(spelled.toLowerCase()) ?? [];
    if (scope === 'env') {
      const [text = '', other] = textsOf(value);
      const process = { ...this.now.process };
      const key = this.onWindows ? name.toUpperCase() : spelled.slice(4);
      define(
        key,
        { value: other === undefined && text !== '' ? text : value === null ? null : TEXT, exported: true },
        process,
        this.context,
      );
      this.now = { ...this.now, process };
    } else if (!/^(?:|script|global|local|private)$/.test(scope) || STEERING.test(name))
      this.doubt(`the call sets $${spelled}`);
    else if (!READ_ONLY.test(name)) {
      if (scope === 'script' || scope === 'global') for (const escaped of this.#scopes) escaped.add(name);
      this.ignoresErrors ||= name === 'erroractionpreference' && !/^(?:stop|continue)$/i.test(String(value));
      this.store(name, value);
    }
  }

  store(name: string, value: PsValue): void {
    this.context.budget.spend(this.now.variables.size / 64);
    this.now = { ...this.now, variables: new Map(this.now.variables).set(name, value) };
  }

  /** Runs a command in each folder where the shell may be. */
  inFolders(cause: string, run: (files: Files) => PsValue): PsValue {
    const states = textsOf(this.now.folder).map((cwd): State => ({ ...this.now.process, cwd }));
    return either(states.map((state) => run(new Files(cause, state, this.context))));
  }

  /** Follows code whose variables and functions end with it. */
  scoped(run: () => PsValue): PsValue {
    const { variables, folder } = this.now;
    this.#scopes.push(new Set());
    const output = run();
    const escaped = [...(this.#scopes.pop() ?? []), ...(folder === this.now.folder ? [] : ['pwd'])];
    this.now = { ...this.now, variables: new Map([...variables, ...escaped.map((name) => [name, ANY] as const)]) };
    return output;
  }

  /** Follows ways of which one is taken. */
  branches(ways: readonly (() => PsValue)[]): PsValue {
    const [before, outer, ended] = [this.now, this.context, this.ended];
    const ends: Snapshot[] = [];
    const outputs = ways.map((way) =>
      perhaps(outer, (inner) => {
        Object.assign(this, { now: before, context: inner, ended });
        const output = way();
        if (!this.ended) ends.push(this.now);
        return output;
      }),
    );
    this.context = outer;
    this.#meet(ends);
    return either(outputs);
  }

  perhaps(way: () => PsValue): PsValue {
    return this.branches([() => NOTHING, way]);
  }

  /** Follows steps in order. After one that may jump away, the output of the rest is not sure. */
  inOrder<Step>(steps: readonly Step[], run: (step: Step) => PsValue): PsValue {
    const jumps = (): number =>
      this.#landings.reduce((sum, { jumps, ends }) => sum + (jumps[0] === 'throw' ? 0 : ends.length), 0);
    const before = jumps();
    return sequence(
      steps.map((step) => (this.ended ? NOTHING : jumps() > before ? either([NOTHING, run(step)]) : run(step))),
    );
  }

  /** Any number of rounds. What keeps changing becomes unknown. With `twice`, a round may meet the last one's files. */
  repeat(round: () => PsValue, twice = true): PsValue {
    const outputs: PsValue[] = [];
    for (let count = 1; count <= MOST_ROUNDS; count++) {
      const before = this.now;
      this.context.budget.spend(16);
      outputs.push(this.perhaps(round));
      if (this.now === before && !(twice && count === 1)) return some(sequence(outputs));
      if (count > 1) this.now = this.#join(before, this.now, (old, joined) => (old === joined ? old : ANY));
    }
    this.doubt('a loop changes too much from round to round to follow');
    return ANY;
  }

  /** Follows a body for each object of a value, which it finds in the variable `name`. */
  each(input: PsValue, name: string, body: (item: PsValue) => PsValue): PsValue {
    const { items, exact } = elementsOf(input);
    const outer = this.get(name);
    const few =
      items.length > LIMITS.items || (this.context.budget.low && items.length > 1) ? [summaryOf(items)] : items;
    const round = (item: PsValue): PsValue => {
      this.set(name, item);
      const output = body(item);
      if (name === '_' || !exact) this.set(name, outer);
      return output;
    };
    if (exact && few === items) return this.inOrder(items, round);
    this.set(name, outer);
    const output = this.repeat(
      () => sequence(few.map((item) => this.perhaps(() => round(item)))),
      few.some((item) => !textsOf(item).every(isLiteral)),
    );
    if (name !== '_') this.set(name, either([outer, ...few]));
    return output;
  }

  /** Follows a script block in the current scope, as `ForEach-Object` does. */
  apply(block: Block): PsValue {
    this.unused.delete(block.node);
    for (const { name } of block.node.parameters) this.set(name, ANY);
    return this.landing(['return'], () => this.follow(block.node.body, this));
  }

  /** Follows code, and goes on from its end and from wherever it jumps in these ways. */
  landing(jumps: readonly Jump[], run: () => PsValue): PsValue {
    const ends: Snapshot[] = [];
    this.#landings.push({ jumps, ends });
    const output = run();
    this.#landings.pop();
    this.#meet(this.ended ? ends : [this.now, ...ends]);
    return output;
  }

  mayJump(jump: Jump): void {
    const ends = this.#landings.findLast(({ jumps }) => jumps.includes(jump))?.ends;
    if (ends && ends.at(-1) !== this.now) ends.push(this.now);
  }

  #meet(ends: readonly Snapshot[]): void {
    this.ended = ends.length === 0;
    if (!this.ended)
      this.now = ends.reduce((a, b) => this.#join(a, b, (old, other) => (old === ANY ? old : either([old, other]))));
  }

  /** A snapshot that covers both. It is `a` itself if that already does. */
  #join(a: Snapshot, b: Snapshot, joined: (a: PsValue, b: PsValue) => PsValue): Snapshot {
    if (a === b) return a;
    this.context.budget.spend(b.variables.size / 16);
    const changed = [...new Set([...a.variables.keys(), ...b.variables.keys()])].flatMap((name) => {
      const [old, other] = [this.#lookUp(name, a), this.#lookUp(name, b)];
      const value = old === other ? old : joined(old, other);
      return value === old ? [] : [[name, value] as const];
    });
    const folder = joined(a.folder, b.folder);
    const agree = a.stack.length === b.stack.length;
    const stack = agree ? a.stack.map((entry, at) => joined(entry, b.stack[at] as PsValue)) : [ANY];
    const process = merge(a.process, b.process);
    const isSame = changed.length === 0 && folder === a.folder && sameState(process, a.process);
    if (isSame && stack.length === a.stack.length && stack.every((entry, at) => entry === a.stack[at])) return a;
    return { variables: new Map([...a.variables, ...changed]), folder, stack, process };
  }

  #lookUp(name: string, { variables }: Snapshot): PsValue {
    if (variables.has(name)) return variables.get(name) as PsValue;
    return !name.startsWith('function:') && (this.inherits || AUTOMATIC.test(name) || READ_ONLY.test(name))
      ? ANY
      : null;
  }

  #environment(name: string, state: State): Value | null {
    const value = (this.onWindows ? windowsVariable : variable)(name, state, this.context);
    return value === null || isLiteral(value) ? value : unknown(value.source, { ...value, single: true });
  }
}

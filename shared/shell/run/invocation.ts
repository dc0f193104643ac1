import type { GapCode } from '../../protocol/planning/gap.ts';
import { type Arg, baseName, isLiteral, prefixOf, show, textOf, unknown } from '../arg.ts';
import { type Context, deeper, doubt, isLocal, perhaps } from '../context.ts';
import { loginDialect } from '../dialect.ts';
import type { Kind } from '../disk.ts';
import { change } from '../effects.ts';
import { toList, wordsOf } from '../expand/globs.ts';
import { mention, mentionAll, mentionIn } from '../mentions.ts';
import { absolute, collapse, folderOf, REMOTE_HOME, spellTarget } from '../paths.ts';
import { inAgentsShell } from '../profile.ts';
import type { Change, Invocation, Nested, NestedScript, RuleStep } from '../rules/rule.ts';
import type { State } from '../state.ts';
import { CALLS_INPUT, type Stream } from '../stream.ts';
import { exported } from '../variables.ts';
import { setOptions } from '../zsh/options.ts';
import { childOf, newShell } from './children.ts';
import { outputBefore } from './producers.ts';
import { runShell } from './shells.ts';

/** What a rule sees of the interpreter. */
export class Run implements Invocation {
  readonly program: string;
  readonly afterChanges: boolean;
  #output: Stream | undefined;
  #mentioned = false;

  constructor(
    readonly spelled: string,
    readonly args: readonly Arg[],
    private readonly state: State,
    private readonly context: Context,
    private readonly runProgram: (argv: readonly Arg[], state: State, context: Context) => Stream,
  ) {
    this.program = baseName(spelled) as string;
    this.afterChanges = context.findings.writes;
  }

  get cwd(): string | undefined {
    const cwd = this.#known(textOf(this.state.cwd));
    return cwd && spellTarget(cwd);
  }

  get door(): Invocation['door'] {
    return this.context.door;
  }

  get textOnly(): boolean {
    return this.context.inquiry.mute;
  }

  get assigned(): Invocation['assigned'] {
    const entries = [...this.state.variables].flatMap(([name, own]) => {
      // Without `export`, a variable is passed on only if the agent's environment has it, as no lower-case one is.
      if (!own.exported && own.value !== null && name !== name.toUpperCase()) return [];
      const value = this.env(name);
      return value === null && own.value !== null ? [] : [[name, value] as const];
    });
    return new Map(entries);
  }

  get stdinFile(): string | undefined {
    return this.state.input.file;
  }

  get stdinCommand(): Invocation['stdinCommand'] {
    return this.state.input.command;
  }

  get facts(): Invocation['facts'] {
    return this.context.inquiry.facts;
  }

  env(name: string): string | null | undefined {
    const value = exported(name, this.state, this.context);
    return value === null ? null : this.#known(textOf(value));
  }

  expands(name: string): string | null | undefined {
    const { variables, inherit } = this.state;
    const value = this.env(name);
    return variables.has(name) || inherit !== 'all' ? value : inAgentsShell(name, value, this.context);
  }

  stdin(): string | undefined {
    return this.state.input === CALLS_INPUT ? '' : textOf(this.input());
  }

  input(): Arg {
    const value = this.state.input.value();
    this.#known(textOf(value));
    return value;
  }

  changed(path: Arg): boolean {
    const whole = absolute(path, this.state.cwd);
    const place = isLiteral(whole) ? whole : folderOf(prefixOf(whole));
    return place !== '' && isLocal(this.door)
      ? this.context.disk.touched(this.context.disk.consulted(place))
      : this.afterChanges;
  }

  resolve(path: Arg): string | undefined {
    const whole = this.#known(textOf(absolute(path, this.state.cwd)));
    return whole && spellTarget(whole);
  }

  kindOf(path: Arg): Kind {
    const whole = this.#onDisk(path);
    return this.#known(whole === undefined ? undefined : this.context.disk.kindOf(whole));
  }

  expand(arg: Arg): string[] | undefined {
    return this.#known(wordsOf(arg, this.state, this.context));
  }

  read(path: Arg): string | null | undefined {
    if (path === '/dev/stdin') return this.stdin();
    const whole = this.#onDisk(path);
    return this.#known(whole === undefined ? undefined : this.context.disk.text(whole)());
  }

  output(argv: readonly Arg[]): string | undefined {
    return this.#known(outputBefore(argv, this.state, this.context));
  }

  systemOutput(argv: readonly Arg[]): string | undefined {
    const plain: State = { ...this.state, cwd: '/', variables: new Map(), inherit: 'all' };
    return this.#known(isLocal(this.door) ? outputBefore(argv, plain, { ...this.context, door: [] }) : undefined);
  }

  databases(): ReturnType<Invocation['databases']> {
    const folder = this.#onDisk('.');
    const known =
      folder === undefined ? undefined : this.context.inquiry.ask({ kind: 'databases', folder: collapse(folder) });
    return this.#known(known ?? undefined);
  }

  change(path: Arg, how: Change = {}): void {
    change(path, { ...how, cause: this.program, cwd: this.state.cwd }, this.context);
  }

  step({ kind, target, reason, precaution, hops = [] }: RuleStep): void {
    const { findings, disk } = this.context;
    const door = [...this.door, ...hops];
    const json = JSON.stringify(target);
    if (disk.isFresh(json)) {
      this.opaque(`${this.program} works with a temporary path, which is not there before the call`);
      return;
    }
    findings.step({
      kind,
      target: json.includes(REMOTE_HOME) ? JSON.parse(json.replaceAll(REMOTE_HOME, '.')) : target,
      tier: precaution ? 3 : 2,
      reason,
      ...(precaution && { precaution }),
      ...(door.length > 0 && { door }),
    });
  }

  gap(code: GapCode, message: string, blocking: boolean): void {
    this.context.findings.gap({ code, message, blocking });
    if (code === 'unresolved' || code === 'opaque') this.opaque(message);
  }

  opaque(why: string): void {
    doubt(this.context, why, this);
    if (this.#mentioned) return;
    this.#mentioned = true;
    mentionAll(this.args, this.state, this.context);
    this.context.interpreter.rulebook.beforeUnknownProgram(this);
  }

  guess(why: string): void {
    this.context.findings.guesses.add(why);
  }

  reachesOut(): void {
    this.context.findings.reachesOut = true;
  }

  mention(path: Arg): void {
    mention(path, this.state, this.context);
  }

  mentionIn(text: string): void {
    mentionIn(text, this.state, this.context);
  }

  exec(argv: readonly Arg[], nested: Nested = {}): void {
    if (argv.length > 0) this.#follow(nested, (child, inner) => this.runProgram(argv, child, inner));
  }

  script(text: Arg | undefined, nested: NestedScript = {}): void {
    if (!isLiteral(text)) {
      this.opaque(`${this.program} runs ${text === undefined ? 'a script' : show(text)}, whose text is not known`);
      return;
    }
    const { args = [unknown('$0', { single: true })], options = [], stored, dialect = 'sh' } = nested;
    const words = toList(args, this.state, this.context);
    const [first] = words;
    // In `sh -c '…' {} +`, the words that stand at `$0` go on into `$1` and the rest.
    const parameters =
      first === undefined || isLiteral(first) || first.single ? words : [{ ...first, single: true }, ...words];
    this.#follow(nested, (child, inner) => {
      const origin =
        stored && inner.origin === 'call' ? (nested.maybe ? 'branch of a script' : 'script') : inner.origin;
      const shell = { ...inner, origin, dialect: dialect === 'login' ? loginDialect(inner) : dialect };
      const start = newShell(child, parameters, shell.dialect === 'zsh' ? [] : options);
      if (shell.dialect === 'zsh') setOptions(options, [], start, shell);
      return runShell(text, start, shell);
    });
  }

  /** Ends the run, and returns what it printed if a nested command printed all of it. */
  finish(): Stream | undefined {
    this.context.findings.guessed ||= !this.args.every((arg) => isLiteral(arg) || arg.kind === 'glob');
    return this.#output;
  }

  #follow(nested: Nested, run: (child: State, context: Context) => Stream): void {
    const { hop, maybe, transparent = false } = nested;
    const door = hop ? [...this.door, hop] : this.door;
    const inner = deeper({ ...this.context, door, captured: this.context.captured && transparent }, this.program);
    if (!inner) return;
    inner.findings.reachesOut ||= door.length > 0;
    inner.findings.leavesJobs ||= nested.detached === true;
    const child = childOf(this.state, nested, inner);
    const output = maybe ? perhaps(inner, (each) => run(child, each)) : run(child, inner);
    if (transparent) this.#output = output;
  }

  #onDisk(path: Arg): string | undefined {
    const whole = path === '' ? undefined : textOf(absolute(path, this.state.cwd));
    return isLocal(this.door) && !whole?.startsWith('/dev/fd/') ? whole : undefined;
  }

  #known<Answer>(answer: Answer): Answer {
    if (answer === undefined) this.context.findings.guessed = true;
    return answer;
  }
}

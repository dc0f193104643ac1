/**
 * The shells whose language is read. `sh` is bash on some systems and dash on others. `powershell` is PowerShell as a
 * Windows program, and `pwsh` is PowerShell elsewhere.
 */
export type Dialect = 'bash' | 'zsh' | 'sh' | 'dash' | 'pwsh' | 'powershell' | 'cmd';

/** A way in which a call may differ from its first reading: bash throughout, with only the hook's environment. */
export type Alternative = 'zsh' | 'dash' | 'pwsh' | 'profile';

const DIALECTS = new Map<string, Dialect>([
  ['bash', 'bash'],
  ['zsh', 'zsh'],
  ['sh', 'sh'],
  ['dash', 'dash'],
  ['ash', 'sh'],
]);

/** One pass over a call. Each alternative that a pass meets leads to another pass that takes it. */
export class Reading {
  readonly met = new Set<Alternative>();

  constructor(readonly taken: ReadonlySet<Alternative> = new Set()) {}

  takes(alternative: Alternative): boolean {
    this.met.add(alternative);
    return this.taken.has(alternative);
  }
}

/** The dialect of a shell's name or path, or `undefined` if its language is not read. */
export function dialectOf(program: string): Dialect | undefined {
  return DIALECTS.get(program.slice(program.lastIndexOf('/') + 1).replace(/-?[\d.]+$/, ''));
}

/** The dialect of a user's shell that is not known. */
export function loginDialect({ reading }: { reading: Reading }): Dialect {
  return reading.takes('zsh') ? 'zsh' : 'bash';
}

/** Ask only where dash differs from bash, because under `sh` the question costs another pass. */
export function isDash({ dialect, reading }: { dialect: Dialect; reading: Reading }): boolean {
  return dialect === 'dash' || (dialect === 'sh' && reading.takes('dash'));
}

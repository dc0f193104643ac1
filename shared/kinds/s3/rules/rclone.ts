import { type Arg, baseName, textOf } from '../../../shell/arg.ts';
import { wordsOf } from '../../../shell/rules/arguments.ts';
import { list } from '../../../shell/rules/reader.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { inside } from '../../files/rules/location.ts';
import { ALL_SETTINGS } from '../bucket-settings.ts';
import { below, inFolder, oneObject, type Stake, saveBucket, settledFolder } from './buckets.ts';
import { locate, type RcloneLine, readRcloneLine } from './rclone-line.ts';

const READS = list(
  'ls lsd lsf lsl lsjson cat size tree about check checksum hashsum md5sum sha1sum listremotes version help',
);
const OUTPUTS = list(`log-file output output-file combined differ error match missing-on-dst missing-on-src dest-after
  cpuprofile memprofile`);
const RUNS_PROGRAMS = list('password-command metadata-mapper rc sftp-ssh');
/** Options with which a copy writes other names than its source has. */
const RENAMES = list('suffix name-transform links fix-case ignore-case-sync backup-dir');

/** What each command does to each of its operands. */
type Role = 'read' | 'copy-into' | 'write' | 'mirror' | 'remove' | 'remove-file' | 'purge' | 'make' | 'prune';
const ROLES = new Map<string, Role[]>([
  ['copy', ['read', 'copy-into']],
  ['copyto', ['read', 'write']],
  ['copyurl', ['read', 'write']],
  ['move', ['remove', 'copy-into']],
  ['moveto', ['remove', 'write']],
  ['sync', ['read', 'mirror']],
  ['bisync', ['mirror', 'mirror']],
  ['delete', ['remove']],
  ['deletefile', ['remove-file']],
  ['purge', ['purge']],
  ['rcat', ['write']],
  ['touch', ['write']],
  ['settier', ['read', 'write']],
  ['mkdir', ['make']],
  ['rmdir', ['prune']],
  ['rmdirs', ['prune']],
]);
const DESTROYING: Role[] = ['mirror', 'remove', 'remove-file', 'purge'];

export const rclone: Rule = {
  programs: ['rclone'],
  apply(run) {
    const line = readRcloneLine(run.args);
    const { options } = line;
    const [first, ...paths] = wordsOf(run, line.operands);
    const command = textOf(first) ?? '';
    for (const option of OUTPUTS) {
      const file = options.get(option);
      if (file && file !== '-') run.change(file, { follow: true });
    }
    const runner = RUNS_PROGRAMS.find((option) => options.has(option));
    if (runner) run.opaque(`with --${runner}, rclone runs other code`);
    if (READS.includes(command) || options.get('help') === 'true') return;

    const name = `rclone ${command}`.trim();
    const roles = ROLES.get(command);
    if (roles && options.get('dry-run') === 'true') return;
    const destroys = roles?.some((role) => DESTROYING.includes(role)) ?? false;
    if (command === 'cleanup' || command === 'dedupe' || (command === 'backend' && /^cleanup/.test(String(paths[0])))) {
      run.gap('unsupported', `${name} removes old versions or duplicates, which unregret cannot save`, true);
    } else if (!roles) run.opaque(`no rule knows ${name}`);
    else if (paths.length !== roles.length) run.gap('unresolved', `what ${name} works on is not known`, destroys);
    else {
      const job = { run, line, name, destroys, source: paths[0] as Arg };
      // Handle the destination first: once the source counts as changed, its names can no longer be listed.
      for (const [at, role] of [...roles.entries()].reverse()) if (role !== 'read') affect(job, paths[at] as Arg, role);
      const kept = options.get('backup-dir');
      if (kept) affect(job, kept, 'write');
    }
  },
};

interface Job {
  run: Invocation;
  line: RcloneLine;
  name: string;
  /** Whether the command as a whole destroys something. */
  destroys: boolean;
  source: Arg;
}

function affect(job: Job, path: Arg, role: Role): void {
  const { run, line, name } = job;
  const place = locate(run, line, path);
  const destroys = DESTROYING.includes(role);
  if ('local' in place) {
    const file = role === 'copy-into' && plainSource(job)?.kind === 'file';
    const recursive = !file && role !== 'make';
    run.change(file ? inside(place.local, baseName(job.source)) : place.local, { recursive, follow: true, destroys });
    return;
  }
  // A remote's storage type is known only at capture, and a plain copy to another type must not be blocked.
  const precaution = !job.destroys && role !== 'prune';
  saveBucket(run, place, stakeOf(job, place.key, role), { name, destroys, precaution });
}

function stakeOf(job: Job, key: Arg, role: Role): Stake {
  const settings = key === '' ? ALL_SETTINGS : undefined;
  if (role === 'make') return {};
  if (role === 'remove-file') return oneObject(key);
  if (role === 'prune') return { settings };
  if (role === 'purge') return { ...below(key, { versions: true }), settings };
  const source = role === 'copy-into' ? plainSource(job) : undefined;
  if (source?.kind === 'file') return oneObject(inFolder(key, source.path));
  if (source?.kind === 'folder') return below(key, { namesIn: settledFolder(job.run, source.path) });
  const { options } = job.line;
  const versions = options.has('s3-versions') || undefined;
  const prunes = options.has('rmdirs') || options.has('delete-empty-src-dirs');
  return { ...oneObject(key), ...below(key, { versions }), ...(prunes && { settings }) };
}

/** The source of a copy, if it is local and keeps its names. */
function plainSource({ run, line, source }: Job): { path: Arg; kind: ReturnType<Invocation['kindOf']> } | undefined {
  const place = locate(run, line, source);
  if (!('local' in place) || RENAMES.some((option) => line.options.has(option))) return undefined;
  return { path: place.local, kind: run.kindOf(place.local) };
}

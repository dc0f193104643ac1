import { isLiteral } from '../../arg.ts';
import { each } from '../../rules/reader.ts';
import { workingFolder } from '../../variables.ts';
import { lineText, splitLine } from '../../windows/programs.ts';
import type { Argument } from '../parameters.ts';
import { runNative } from '../programs.ts';
import type { Session } from '../session.ts';
import { ANY, allTextsOf, either, elementsOf, fileItem, literalOf, NOTHING, type PsValue, textsOf } from '../values.ts';
import { type Call, type Cmdlets, isOn, PATHS, pathsOf } from './cmdlet.ts';

function locationOf(session: Session): PsValue {
  return session.inFolders('Get-Location', ({ state, context }) => fileItem(workingFolder(state, context), true));
}

function moveTo(folder: PsValue, session: Session): void {
  session.now = { ...session.now, folder };
  session.store('pwd', locationOf(session));
}

/** Goes to a folder. Unless that surely exists, the script may go on in the old one. */
function enter(call: Call): PsValue {
  const { given, session } = call;
  const named = given.get('path') ?? given.get('literalpath');
  const folder = session.inFolders(call.name, (files) => {
    const isKnown = named !== undefined && !['-', '+', ''].includes(literalOf(named) ?? 'unknown');
    const paths = isKnown ? pathsOf(call, files) : [];
    const isSure = elementsOf(named ?? null).exact && paths.length === 1 && files.kindOf(paths[0] ?? '') === 'folder';
    return isSure ? (paths[0] as PsValue) : either([files.state.cwd, ...(paths.length > 0 ? paths : [ANY])]);
  });
  // A Push-Location that fails still pushes.
  if (call.name === 'Push-Location')
    session.now = { ...session.now, stack: [session.now.folder, ...session.now.stack] };
  moveTo(folder, session);
  return given.has('passthru') ? locationOf(session) : NOTHING;
}

function startProcess(call: Call): PsValue {
  const { given, session } = call;
  const name = literalOf(given.get('filepath'));
  const line = allTextsOf(given.get('argumentlist') ?? NOTHING)
    .map(lineText)
    .join(' ');
  const args: Argument[] = session.onWindows
    ? [{ form: 'verbatim', value: line }]
    : splitLine(line).map((value) => ({ form: 'quoted', value }));
  const { folder } = session.now;
  session.doubt('Start-Process is followed only in part');
  session.context.findings.leavesJobs ||= !isOn(call, 'wait');
  if (given.has('workingdirectory'))
    enter({ ...call, given: new Map([['path', given.get('workingdirectory') as PsValue]]) });
  if (name !== undefined) runNative(name, args, undefined, session);
  moveTo(folder, session);
  return ANY;
}

export const SHELL_CMDLETS: Cmdlets = {
  ...each('Set-Location Push-Location', { parameters: `${PATHS} passthru`, run: enter }),
  'Pop-Location': {
    parameters: '',
    run({ session }) {
      const [top = session.inherits ? either([session.now.folder, ANY]) : session.now.folder, ...stack] =
        session.now.stack;
      session.now = { ...session.now, stack: top === ANY ? [ANY] : stack };
      moveTo(top, session);
      return NOTHING;
    },
  },
  'Get-Location': { parameters: '', run: ({ session }) => locationOf(session) },
  ...each('Set-Variable New-Variable', {
    parameters: 'name=0 value=1',
    run({ given, input, session }: Call) {
      for (const name of textsOf(given.get('name') ?? null)) {
        if (isLiteral(name) && /^\w+$/.test(name))
          session.set(name, either([session.get(name), given.get('value') ?? input ?? null]));
        else session.doubt('the call sets a variable whose name is not known');
      }
      return NOTHING;
    },
  }),
  'Start-Process': {
    parameters:
      'filepath|path=0 argumentlist|args=1 workingdirectory= wait nonewwindow|nnw passthru windowstyle= verb=',
    run: startProcess,
  },
  ...each('Format-Volume Clear-Disk Remove-Partition', {
    parameters: '',
    lenient: true,
    run({ name, session }: Call) {
      session.context.findings.gap({
        code: 'unsupported',
        message: `${name} erases a disk, which cannot be saved`,
        blocking: true,
      });
      return ANY;
    },
  }),
};

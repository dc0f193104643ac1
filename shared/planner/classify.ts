import type { ToolCall } from '../protocol/planning/call.ts';
import type { Verdict } from '../protocol/planning/plan.ts';
import { SHELL } from '../tools/rulebook.ts';

/**
 * What can be told of a shell command from its text alone. It needs no facts and runs nothing. The agent's shell is not
 * known here, so a command is read-only only if it is so in both bash and zsh.
 */
export function classify(command: string): Verdict {
  const { verdict } = SHELL.analyseAlone(command, 'bash');
  return verdict === 'read-only' ? SHELL.analyseAlone(command, 'zsh').verdict : verdict;
}

/** Whether all that a command can do is remove files. */
export function onlyRemoves(command: string): boolean {
  const { verdict, steps, files } = SHELL.analyseAlone(command);
  const causes = [...files.values()].flatMap((effects) => [...effects.causes]);
  return verdict === 'known' && steps.size === 0 && causes.every((cause) => /^(?:g?rm|rmdir|unlink)$/.test(cause));
}

/** Whether a call's text shows that it changes nothing but this user's files on this machine. */
export function changesOnlyLocalFiles({ tool, input }: ToolCall): boolean {
  if (tool !== 'shell') return tool === 'edit';
  const { verdict, steps, files } = SHELL.analyseAlone(String(input.command));
  return verdict === 'known' && steps.size === 0 && [...files.values()].every(({ door }) => door.length === 0);
}

/** Whether a part of the command may still be running when the shell reports that it is done. */
export function leavesJobs(command: string): boolean {
  return /&|\b(?:exec|pwsh|powershell)\b/.test(command) && SHELL.analyseAlone(command).leavesJobs;
}

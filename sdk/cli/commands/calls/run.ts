import { classify } from '../../../../shared/planner/classify.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import type { Protection } from '../../../core/protect/before.ts';
import { runCommand, Stopped } from '../../../core/protect/run.ts';
import { RemoteGuard } from '../../../resident/remote-guard.ts';
import { command, EXIT } from '../../command.ts';

export default command({
  usage: `run [--yes] [--session S] -- COMMAND…
    Protects and runs a command, and exits with its status. One argument is a line of bash.
    --yes        go ahead where policy would ask
    --session S  groups calls for undo --session
    With --json, the command's own output goes to standard error.`,
  options: { yes: { type: 'boolean', short: 'y' }, session: { type: 'string' } },
  args: [1, Number.POSITIVE_INFINITY],
  takesCommand: true,
  async run({ args, flags, env, cwd, self, output, engine }) {
    const confirm = async ({ message = '' }: Protection): Promise<boolean> => {
      if (flags.yes || output.interactive) output.warn(message);
      return flags.yes === true || (output.interactive && output.confirm('Run it anyway?'));
    };
    const onProtected = ({ action, message = '' }: Protection): void => {
      if (action === 'warn') output.warn(message);
      // The terminal interrupts the command too. This process stays to read the state after it.
      process.on('SIGINT', () => {});
    };
    const options = {
      session: flags.session,
      stdio: output.json ? 'stderr' : 'inherit',
      confirm,
      onProtected,
      onLost: (message: string) => output.warn(message),
    } as const;
    try {
      const line = args.length === 1 ? (args[0] as string) : args;
      const own = await engine();
      const isWatched = classify(typeof line === 'string' ? line : commandLine(line)) === 'opaque';
      const guarding = isWatched ? new RemoteGuard(self, own) : own;
      const { status, stderr, protection } = await runCommand(own, { env, cwd }, line, options, guarding);
      // With the account open, this command waits briefly for the upload before it exits.
      if (isWatched) await own.context({ env, cwd, recovering: true }).catch(() => {});
      process.stderr.write(stderr);
      output.result({ status, ...protection }, []);
      return status;
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      const asked = error.protection.action === 'ask';
      output.result(error.protection, []);
      if (!asked || !output.interactive) output.warn(error.message);
      output.warn(`The command was not run.${asked && !output.interactive ? ' --yes runs it anyway.' : ''}`);
      return EXIT.failed;
    }
  },
});

import { type Arg, isLiteral, textOf } from '../../shell/arg.ts';
import { parseOptions } from '../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';

/** A command that runs a tool from a project's own environment, which it may first install. */
interface Launcher {
  /** The program, and its subcommand if it needs one. */
  commands: readonly string[];
  /** The options that take a value. Any other option is skipped. */
  valued?: string;
  folder?: string;
  /** The option whose value is a shell command. */
  text?: string;
}

const UV_VALUED = `--with= -w= --with-editable= --with-requirements= --from= -p= --python= --project= --package= --extra=
  --group= --only-group= --no-group= --env-file= --index= --index-url= --default-index= --cache-dir= --config-file=`;

const LAUNCHERS: readonly Launcher[] = [
  {
    commands: ['npx', 'npm exec', 'npm x'],
    valued: '-p= --package= -w= --workspace= --prefix= --registry=',
    text: '-c= --call=',
  },
  { commands: ['pnpx', 'pnpm exec', 'pnpm dlx', 'yarn exec', 'yarn dlx', 'bunx', 'bun x'], valued: '-p= --package=' },
  { commands: ['uv run', 'uvx'], valued: UV_VALUED, folder: '--directory=' },
  { commands: ['poetry run', 'pipenv run', 'pdm run', 'hatch run', 'bundle exec'] },
  { commands: ['pipx run'], valued: '--spec= --python=' },
  { commands: ['conda run', 'mamba run', 'micromamba run'], valued: '-n= --name= -p= --prefix=', folder: '--cwd=' },
];

export const launchers: Rule[] = LAUNCHERS.flatMap(({ commands, valued = '', folder = '', text = '' }) => {
  const table = { valued, folder, text, module: '-m --module' };
  return commands.map((command): Rule => {
    const [program, subcommand] = command.split(' ') as [string, string?];
    return {
      programs: [program],
      claims: (args) => subcommand === undefined || args[0] === subcommand,
      apply(run) {
        run.opaque(`${command} may install packages, and runs the project's own copy of a tool`);
        const options = parseOptions(run.args.slice(subcommand ? 1 : 0), table, { stopAtOperand: true, exact: true });
        const cwd = options.value('folder');
        if (options.has('text')) run.script(options.value('text'), { cwd });
        else if (options.has('module')) run.exec(['python', '-m', ...options.operands], { cwd });
        else launch(run, options.operands, cwd);
      },
    };
  });
});

function launch(run: Invocation, [tool, ...args]: readonly Arg[], cwd: Arg | undefined): void {
  if (tool === undefined) return;
  if (textOf(tool)?.endsWith('.py') || tool === '-') run.exec(['python', tool, ...args], { cwd });
  else run.exec([isLiteral(tool) ? tool.replace(/(?<=.)(?:@|==)[^/]*$/, '') : tool, ...args], { cwd });
}

import { describeIssues, parse } from '../../../../shared/protocol/parse.ts';
import { Endpoint, type ModelSettings, Playbook } from '../../../../shared/protocol/planning/model.ts';
import { command, UsageError } from '../../command.ts';
import { readNamedText } from '../../named-text.ts';
import { table } from '../../output.ts';
import { verbOf } from '../../verbs.ts';

const TEXT = { type: 'string' } as const;

export default command({
  usage: `model show | set NAME --url URL | unset | add-playbook NAME FILE --tool TOOL | remove-playbook NAME
    The model that plans for calls that no rule knows, and your advice to it. It needs an admin's token.
    --url URL                the base of the API, such as https://api.anthropic.com/v1
    --api openai|anthropic   its wire format; openai by default
    --key-file FILE          holds the API key; - for standard input
    --prices IN,OUT[,CACHED] dollars for a million tokens, for the budget and \`unregret usage\`
    --tool TOOL              a program, MCP server or tool that the playbook is about; may be repeated`,
  options: { url: TEXT, api: TEXT, 'key-file': TEXT, prices: TEXT, tool: { type: 'string', multiple: true } },
  args: [0, 3],
  async run(run) {
    const { flags, cwd, output } = run;
    const { verb, args } = verbOf(run, {
      show: {},
      set: { flags: ['url', 'api', 'key-file', 'prices'], args: [1, 1] },
      unset: {},
      'add-playbook': { flags: ['tool'], args: [2, 2] },
      'remove-playbook': { args: [1, 1] },
    });
    const [name = '', file = ''] = args;
    const { model } = (await run.context()).account.service.client;
    const textOf = async (given: string): Promise<string> =>
      (await readNamedText(given, cwd)).text.replace(/\r\n?/g, '\n').trim();

    const actions = {
      show: () => model.get(),
      unset: () => model.remove(),
      'remove-playbook': () => model.removePlaybook(name),
      async set() {
        const { url, api = 'openai', 'key-file': keyFile } = flags;
        if (url === undefined) throw new UsageError('Give --url too.');
        const [input, out, cached] = flags.prices?.split(',').map((price) => Number(price || Number.NaN)) ?? [];
        const prices = input === undefined ? undefined : { input, output: out, cached };
        const key = keyFile === undefined ? undefined : await textOf(keyFile);
        const { data, error } = Endpoint.safeParse({ api: api.toLowerCase(), url, name, key, prices });
        if (error) throw new UsageError(`The model is not valid: ${describeIssues(error)}.`);
        return model.set(data);
      },
      async 'add-playbook'() {
        if (!flags.tool) throw new UsageError('Give --tool too.');
        const tools = flags.tool.flatMap((list) => list.split(/\s*,\s*/));
        return model.setPlaybook(parse(Playbook, { name, tools, text: await textOf(file) }, 'The playbook'));
      },
    };
    const settings = await actions[verb]();
    output.result(settings, describe(settings));
  },
});

function describe({ source, endpoint, playbooks }: ModelSettings): string[] {
  const unset =
    source === 'operator' ? "The operator's model is used." : 'No model is set, so only rules decide what is saved.';
  const rows = playbooks.map(({ name, tools, text }) => [name, tools.join(' '), text]);
  return [
    endpoint ? `The model is ${endpoint.name} at ${endpoint.url} (${endpoint.api}).` : unset,
    ...(rows.length > 0 ? ['', ...table([['PLAYBOOK', 'TOOLS', 'TEXT'], ...rows])] : []),
  ];
}

import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { Context } from '../../../core/context.ts';
import { addCheckpoint } from '../../../core/history/checkpoints.ts';
import { type Offer, Session } from '../../../core/session.ts';
import { digestOf } from '../../../core/undo/digest.ts';
import type { UndoReport } from '../../../core/undo/report.ts';
import { redo, rewind } from '../../../core/undo/rewind.ts';
import { hashOf } from '../../../system/primitives.ts';
import { command, optionFault, UsageError } from '../../command.ts';
import { table } from '../../output.ts';
import { nearbyNames, previewLines, resultLines } from '../../report.ts';
import { offerRows, offersOf } from '../recover/rewind.ts';

const OPTIONS = {
  to: { type: 'string' },
  only: { type: 'string', multiple: true },
  force: { type: 'boolean' },
  details: { type: 'boolean' },
} as const;

const FORMS = [
  ['', "preview going back to before this session's last prompt that changed something"],
  ['list', 'the recent turns, numbered'],
  ['WHEN', "preview going back to before a turn's number or id, or to a checkpoint or a time such as 20m"],
  ['redo', 'preview taking the last rewind back'],
  ['yes CODE', 'carry out the preview'],
  ['checkpoint NAME', 'name this moment'],
];

export default command({
  usage: `slash --session S [--word WORD] [--in FOLDER] [-- TEXT]
    Answers /unregret TEXT, which a person typed inside an agent. The prompt hook runs it.
    --session S  the agent's session
    --word WORD  the command as it is typed there; /unregret by default
    --in FOLDER  the agent's folder, which may be gone`,
  options: { session: { type: 'string' }, word: { type: 'string' }, in: { type: 'string' } },
  args: [0, 1],
  async run({ args: [typed = ''], flags: { session, word = '/unregret', in: folder }, env, cwd, output, engine }) {
    if (session === undefined) throw new UsageError('--session is missing.');
    const context = await (await engine()).context({ env, cwd: folder ?? cwd, recovering: true });
    const lines = await new Dialogue(context, session, word)
      .answer(typed)
      .catch((error) => [optionFault(error), `\`${word} help\` lists what you can type.`]);
    output.result({ text: lines.join('\n') }, lines);
  },
});

/**
 * A preview ends with a code that only the person sees, and that the next prompt has to give. So a model that can send
 * itself prompts still cannot rewind: it would need a turn to learn the code, and a turn voids it.
 */
class Dialogue {
  readonly #session: Session;

  constructor(
    private readonly context: Context,
    private readonly id: string,
    private readonly word: string,
  ) {
    this.#session = new Session(context, id);
  }

  async answer(typed: string): Promise<string[]> {
    const { context, word } = this;
    const args = Array.from(
      typed.matchAll(/"([^"]*)"|'([^']*)'|\S+/g),
      ([all, double, single]) => double ?? single ?? all,
    );
    const [verb = '', ...rest] = args;
    // A session that has changed nothing yet, as after /clear, goes by its workspace.
    const session = this.#session.firstBackup ? this.id : undefined;
    switch (verb.toLowerCase()) {
      case 'help':
      case '--help':
        return [
          ...table(FORMS.map(([form, meaning = '']) => [`${word} ${form}`, meaning])),
          'A preview also takes --only PATH, --details and --force.',
        ];
      case 'list': {
        const offers = await offersOf(context, session);
        if (offers.length === 0) return ['There is no turn to rewind here.'];
        return [...offerRows(offers), `To preview going back to before one, type its number: ${word} 1`];
      }
      case 'checkpoint':
        return [`To come back here, type: ${word} --to "${(await addCheckpoint(context, rest.join(' '))).name}"`];
      case 'yes':
        return this.#confirm(rest.join(' '));
    }
    const { values, positionals } = parseArgs({
      args: /^(redo|rewind|undo)$/i.test(verb) ? rest : args,
      options: OPTIONS,
      allowPositionals: true,
    });
    const when = [values.to, ...positionals].join(' ').trim() || undefined;
    if (verb.toLowerCase() === 'redo') return this.#preview({ ...values, redo: true });
    if (!when || !/^\d\d?$/.test(when))
      return this.#preview({ ...values, to: when, session: when ? undefined : session });
    const offer = (await offersOf(context, session))[Number(when) - 1];
    return offer
      ? this.#preview({ ...values, to: offer.to, session })
      : [`There is no turn ${when}. \`${word} list\` numbers them.`];
  }

  async #preview(request: Offer['request']): Promise<string[]> {
    return this.#offer(request, await (request.redo ? redo : rewind)(this.context, { ...request, dryRun: true }));
  }

  #offer(request: Offer['request'], report: UndoReport): string[] {
    const lines = previewLines(report, this.#wording(request));
    if (!report.items.some(({ status, partly }) => status === 'ready' || partly)) {
      this.#session.offer(undefined);
      const forcible = report.items.some(({ status }) => status === 'conflict' || status === 'unsure');
      return [
        ...lines,
        `There is nothing here to put back.${forcible ? ' Add --force to overwrite the later work.' : ''}`,
      ];
    }
    const code = String(randomInt(1000, 10_000));
    this.#session.offer({ request, digest: digestOf(report, 'ready'), code: hashOf(code) });
    return [...lines, '', `Nothing is changed yet. To go ahead, type: ${this.word} yes ${code}`];
  }

  async #confirm(code: string): Promise<string[]> {
    const offer = this.#session.offer(undefined);
    if (!offer) return [`Nothing was changed: there is no preview since your last prompt. Type ${this.word} for one.`];
    const { request, digest } = offer;
    if (hashOf(code) !== offer.code)
      return ["Nothing was changed: that was not the preview's code.", ...(await this.#preview(request))];
    const confirm = async (preview: UndoReport): Promise<'sure' | 'no'> =>
      digestOf(preview, 'ready') === digest ? 'sure' : 'no';
    const report = await (request.redo ? redo : rewind)(this.context, { ...request, confirm });
    if (!report.applied)
      return ['Something has changed since the preview. Here it is again.', ...this.#offer(request, report)];
    return resultLines(report, this.#wording(request)).map((line) =>
      line.replace(/: unregret redo$/, `: ${this.word} redo`),
    );
  }

  #wording({ redo: isRedo, details }: Offer['request']): Parameters<typeof previewLines>[1] {
    return { verb: isRedo ? 'Take back' : 'Rewind', details, shorten: nearbyNames(this.context) };
  }
}

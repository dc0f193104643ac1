import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { MailAccount, MailEffect, Selection } from '../target.ts';
import { destroysMail, mailStep, sending } from './steps.ts';

const OPTIONS = {
  config: '-c= --config=',
  account: '-a= --account=',
  folder: '-f= --folder=',
  help: '-h --help -V --version',
  preview: '-p --preview',
  full: '-F --full',
  destination: '-d= --destination= --dest=',
  other: `-o= --output= --quiet --debug --trace -y --yes -H= --header= --no-headers --on-place -A --all -O --open
    -s= --page-size= --page= -w= --max-width= -i= --id=`,
};
type Given = Options<keyof typeof OPTIONS>;

/** The first spelling of each stands for the others. */
const NOUNS = [
  'account accounts',
  'folder folders mailbox mailboxes mbox mboxes',
  'envelope envelopes',
  'flag flags',
  'message messages msg msgs',
  'attachment attachments',
  'template templates tpl tpls',
];
const VERBS = [
  'list lst',
  'add create new write compose',
  'set update change replace',
  'delete remove rm del',
  'copy cpy cp',
  'move mv',
  'forward fwd fd',
  'download dl',
];
const READS = /^(|account list|folder list|envelope list|envelope thread|template add|(help|completion)\b.*|\w+ help)$/;
/** The last four open an editor, and then ask whether to send. */
const SENDS = /^(template send|message (send|add|reply|forward|edit))$/;

/** The rule for himalaya 1, whose message ids are UIDs. */
export const himalaya: Rule = {
  programs: ['himalaya'],
  apply(run) {
    const options = parseOptions(run.args, OPTIONS, { exact: true });
    const [noun, verb, ...operands] = options.operands;
    const command = `${usual(NOUNS, noun)} ${usual(VERBS, verb)}`.trim();
    if (options.has('help') || READS.test(command)) return;
    if (!understood(run, options.unknown)) return;

    const cause = `himalaya ${textOf(noun)} ${textOf(verb)}`;
    const effects = effectsOf(command, operands, options);
    if (!effects) return run.opaque(`no rule knows himalaya ${command}`);
    if (SENDS.test(command)) {
      const { code, message, blocking } = sending(cause);
      run.gap(code, verb === 'send' ? message : message.replace('sends', 'may send'), blocking);
    }
    const exportsFiles = command === 'message export' && (!options.has('full') || options.has('destination'));
    if (command === 'attachment download' || exportsFiles)
      run.opaque(`${cause} writes files that the call does not name`);
    if (effects.length === 0) return;
    const account = accountOf(run, options);
    if (account) run.step(mailStep(cause, account, effects));
    else run.gap('unresolved', `${cause} uses an account that is known only when it runs`, destroysMail(effects));
  },
};

function usual(table: string[], word: Arg | undefined): string {
  if (!isLiteral(word)) return word === undefined ? '' : '?';
  return table.find((spellings) => spellings.split(' ').includes(word))?.split(' ')[0] ?? word;
}

function effectsOf(command: string, operands: Arg[], options: Given): MailEffect[] | undefined {
  const folder = textOf(options.value('folder') ?? 'INBOX');
  const named = textOf(operands[0]);
  const messages = selectionOf(operands);
  const draft: MailEffect = { does: 'add', folder: 'Drafts' };
  switch (command) {
    case 'folder add':
      return named === undefined ? undefined : [{ does: 'name', folder: named }];
    case 'folder expunge':
      return [{ does: 'remove', folder: named, messages: 'marked' }];
    case 'folder purge':
      return [{ does: 'remove', folder: named, messages: 'all' }];
    case 'folder delete':
      return [{ does: 'drop', folder: named }];
    case 'flag add':
    case 'flag set':
    case 'flag delete':
      return [{ does: 'flag', folder, messages }];
    case 'message read':
      return options.has('preview') ? [] : [{ does: 'read', folder, messages }];
    case 'message thread':
      return options.has('preview') ? [] : [{ does: 'read', folder, messages: 'all' }];
    case 'message export':
    case 'attachment download':
    case 'template reply':
    case 'template forward':
      return [{ does: 'read', folder, messages }];
    case 'message delete':
      // In the trash, or by the setting `message.delete.style`, it sets a flag instead. The same messages are at stake.
      return [{ does: 'move', folder, messages, to: 'Trash' }];
    case 'message copy':
      return [{ does: 'copy', folder, messages: selectionOf(operands.slice(1)), to: named }];
    case 'message move':
      return [{ does: 'move', folder, messages: selectionOf(operands.slice(1)), to: named }];
    case 'message edit':
      return [{ does: 'move', folder, messages, to: 'Trash' }, draft];
    case 'message reply':
    case 'message forward':
      return [{ does: 'read', folder, messages }, draft];
    case 'message add':
      return [draft];
    case 'message save':
    case 'template save':
      return [{ does: 'add', folder }];
    case 'message send':
    case 'template send':
      // The copy in the sent folder is a true record, so undo leaves it.
      return [];
    default:
      return undefined;
  }
}

/** Picks the message ids out of operands that also hold flags and other words. */
function selectionOf(operands: Arg[]): Selection {
  const ids = operands.flatMap((word) => /^\+?0*([1-9]\d{0,9})$/.exec(textOf(word) ?? '')?.[1] ?? []);
  return ids.length > 0 && operands.every(isLiteral) ? { uids: ids.join() } : 'all';
}

function accountOf(run: Invocation, options: Given): MailAccount | undefined {
  const name = options.value('account');
  const written: Arg[] | undefined = options.has('config') ? options.values('config') : chosenByVariables(run);
  if (written === undefined || (name !== undefined && !isLiteral(name)) || !written.every(isLiteral)) return undefined;
  const files = written
    .flatMap((list) => list.split(':'))
    .map((file) => (file.startsWith('~/') ? file : run.resolve(file)));
  if (!files.every(isLiteral) || files.some((file) => run.door.length === 0 && run.changed(file))) return undefined;
  return { client: 'himalaya', ...(files.length > 0 && { files }), ...(name !== undefined && { name }) };
}

/**
 * The config files that the call's variables choose. Empty if it sets none: the driver has the agent's environment too.
 */
function chosenByVariables(run: Invocation): string[] | undefined {
  if (!['HIMALAYA_CONFIG', 'XDG_CONFIG_HOME', 'HOME'].some((name) => run.assigned.has(name))) return [];
  const [config, xdg, home] = [run.env('HIMALAYA_CONFIG'), run.env('XDG_CONFIG_HOME'), run.env('HOME')];
  if (config) return [config];
  if (config === undefined || xdg === undefined || !home) return undefined;
  const places = [xdg || `${home}/.config`, `${home}/.config`].map((folder) => `${folder}/himalaya/config.toml`);
  const found = [...places, `${home}/.himalayarc`].find((place) => run.kindOf(place) !== null);
  return found === undefined ? undefined : [found];
}

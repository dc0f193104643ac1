import { decoded } from '../../../protocol/address.ts';
import { type Arg, isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import { type CurlTransfer, parseCurl, type ReadFile, schemeOf } from '../../http/rules/curl-line.ts';
import { defaultsOf } from '../../http/rules/curlrc.ts';
import { type MailAccount, type MailEffect, type MailServer, SEQUENCE_SET } from '../target.ts';
import { folderName, imapEffects } from './imap.ts';
import { destroysMail, mailStep, sending } from './steps.ts';

export const MAIL_SCHEMES: readonly (string | undefined)[] = ['imap', 'imaps', 'smtp', 'smtps'];

const URL_FORM = /^(?:\w+:\/\/)?(?:([^/?]*)@)?(\[[^\]]*\]|[^:/?]+)(?::(\d{1,5}))?(?:\/([^?]*))?(?:\?.*)?$/s;
/** Options with which curl may reach another server than its URL names, or log in as another user. */
const DETOURS = '-x --proxy --resolve --connect-to --unix-socket -E --cert --negotiate --ntlm'.split(' ');

export const curl: Rule = {
  programs: ['curl'],
  apply(run) {
    const read: ReadFile = (path) => run.read(path);
    const isImap = parseCurl(run.args, read).some(({ urls }) => urls.some((url) => schemeOf(url)?.startsWith('imap')));
    for (const transfer of parseCurl(run.args, read, isImap ? defaultsOf(run) : '')) {
      for (const url of transfer.urls) {
        const scheme = schemeOf(url);
        if (scheme === 'imap' || scheme === 'imaps') changeMail(run, transfer, unmatched(url));
        else if (MAIL_SCHEMES.includes(scheme)) send(run, transfer);
      }
    }
  },
};

/** To the shell, an unquoted address with `?` is a pattern, which no path matches. */
function unmatched(url: Arg): Arg {
  return !isLiteral(url) && url.kind === 'glob' ? url.pattern.replace(/\\(.)/gs, '$1') : url;
}

function send(run: Invocation, { options }: CurlTransfer): void {
  const { code, message, blocking } = sending('curl');
  if (options.has('upload') || options.has('form')) run.gap(code, message, blocking);
  else if (options.has('request')) run.opaque('no rule knows what curl tells the SMTP server');
}

function changeMail(run: Invocation, transfer: CurlTransfer, url: Arg): void {
  const effects = effectsOf(run, transfer, url);
  if (!effects) run.opaque('no rule knows all that curl tells the IMAP server');
  if (!effects?.length) return;
  const detour = transfer.options.given.find(({ spelling }) => DETOURS.includes(spelling));
  const account = accountOf(run, transfer, url);
  const destroys = destroysMail(effects);
  if (detour) run.gap('unsupported', `mail that curl reaches with ${detour.spelling} cannot be saved`, destroys);
  else if (account) run.step(mailStep('curl', account, effects));
  else run.gap('unresolved', 'curl changes mail in an account that is known only when it runs', destroys);
}

function effectsOf(run: Invocation, { options }: CurlTransfer, url: Arg): MailEffect[] | undefined {
  const [, , , , path = ''] = URL_FORM.exec(prefixOf(url)) ?? [];
  const [name = '', ...parameters] = path.split(';');
  const known = isLiteral(url) || parameters.length > 0;
  // Where the address names no folder, curl may go on in the one that an earlier address selected.
  const folder = known ? folderName(decoded(name.replace(/\/$/, ''))) || undefined : undefined;
  if (options.has('upload') || options.has('form')) return [{ does: 'add', folder }];

  const request = options.value('request');
  const late = run.afterChanges;
  if (request !== undefined) {
    return imapEffects({ text: decoded(prefixOf(request)), open: !isLiteral(request), folder, late });
  }
  // curl fetches a message without peeking. A listing and a search change nothing.
  if (!isLiteral(url)) return /^[^;]*\?/.test(prefixOf(url)) ? [] : [{ does: 'read', folder, messages: 'all' }];
  const [, by, set = ''] = /;(UID|MAILINDEX)=([^;/]*)/i.exec(path) ?? [];
  if (by === undefined) return [];
  if (!SEQUENCE_SET.test(set)) return undefined;
  const messages = by.toUpperCase() === 'UID' ? { uids: set } : { numbers: set, ...(late && { late }) };
  return [{ does: 'read', folder, messages }];
}

function accountOf(run: Invocation, { options, login }: CurlTransfer, url: Arg): MailAccount | undefined {
  const [, inUrl, host, port, path] = URL_FORM.exec(prefixOf(url)) ?? [];
  const vague = (['user', 'bearer', 'netrc', 'tls'] as const).some((name) => !options.values(name).every(isLiteral));
  if (host === undefined || vague || (!isLiteral(url) && path === undefined)) return undefined;

  const spelled = (...spellings: string[]) => options.given.findLast(({ spelling }) => spellings.includes(spelling));
  const fileOf = (spelling: string): string | undefined => {
    const value = spelled(spelling)?.value;
    return value && run.resolve(value);
  };
  const [user, written] = isLiteral(login) ? split(login) : split(inUrl ?? '').map((part) => part && decoded(part));
  const secure = schemeOf(url) === 'imaps';
  const server: MailServer = {
    host: host.replace(/^\[|\]$/g, '').toLowerCase(),
    port: Number(port ?? (secure ? 993 : 143)),
    tls: secure ? 'implicit' : spelled('--ssl-reqd') ? 'starttls' : spelled('--ssl') ? 'offered' : 'none',
    insecure: spelled('-k', '--insecure') && true,
    cacert: fileOf('--cacert'),
    user: user?.replace(/;AUTH=.*/i, '') || undefined,
  };
  const token = textOf(options.value('bearer'));
  const password = token ?? written;
  if (password === undefined) {
    return { client: 'curl', server, netrc: options.has('netrc') ? (fileOf('--netrc-file') ?? true) : undefined };
  }
  return referring(
    run.facts,
    { client: 'curl' as const, server, password, ...(token && { bearer: true }) },
    server.user,
  );
}

function split(login: string): [user: string, password?: string] {
  const colon = login.indexOf(':');
  return colon < 0 ? [login] : [login.slice(0, colon), login.slice(colon + 1)];
}

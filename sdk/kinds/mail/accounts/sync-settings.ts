import type { MailServer, SyncClient } from '../../../../shared/kinds/mail/target.ts';
import { readIni } from '../../common/ini.ts';

/** An IMAP account in a program's configuration. Without a host and a user, its connection method is unsupported. */
export interface Written extends Partial<MailServer> {
  tls: MailServer['tls'];
  name: string;
  password?: string;
  passwordCommand?: string;
  passwordFile?: string;
}

interface Settings {
  /** Where the program looks, as words of the shell. */
  places: string;
  accounts(text: string): Written[];
}

export const SYNC_SETTINGS: Readonly<Record<SyncClient, Settings>> = {
  mbsync: { places: '"$CONFIG/isyncrc" "$HOME/.mbsyncrc"', accounts: mbsyncAccounts },
  offlineimap: { places: '"$CONFIG/offlineimap/config" "$HOME/.offlineimaprc"', accounts: offlineimapAccounts },
  imapfilter: { places: '"${IMAPFILTER_HOME:-$HOME/.imapfilter}/config.lua"', accounts: imapfilterAccounts },
};

type Values = Record<string, string | undefined>;

const MBSYNC_TLS: Record<string, MailServer['tls']> = { none: 'none', imaps: 'implicit' };

/** A section ends at an empty line. A store either names an account or holds an account's settings itself. */
function mbsyncAccounts(text: string): Written[] {
  return text.split(/\n\s*\n/).flatMap((section) => {
    const values: Values = {};
    for (const [, key = '', quoted, bare] of section.matchAll(
      /^[ \t]*(\w+)[ \t]+\+?(?:"((?:[^"\\\n]|\\.)*)"|(\S+))/gm,
    )) {
      values[key.toLowerCase()] = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    }
    const name = values.imapaccount ?? (values.account ? undefined : values.imapstore);
    if (name === undefined) return [];
    return {
      name,
      host: values.tunnel ? undefined : values.host,
      port: Number(values.port) || undefined,
      user: values.user,
      tls: MBSYNC_TLS[(values.tlstype ?? values.ssltype ?? '').toLowerCase()] ?? 'starttls',
      cacert: values.certificatefile,
      password: values.pass,
      passwordCommand: values.passcmd?.replace(/^\+/, ''),
    };
  });
}

function offlineimapAccounts(text: string): Written[] {
  const sections = new Map<string, Values>();
  for (const [title, settings] of readIni(text))
    sections.set(title, Object.fromEntries(settings.map(([name, value]) => [name, value.replaceAll('%%', '%')])));
  const isOff = (value = ''): boolean => /^(?:no|false|off|0)$/i.test(value);
  return [...sections].flatMap(([title, own]) => {
    const values = { ...sections.get('DEFAULT'), ...own };
    if (!title.startsWith('Repository ') || !/^(?:IMAP|Gmail)$/.test(values.type ?? '')) return [];
    const host = values.remotehost ?? (values.type === 'Gmail' ? 'imap.gmail.com' : undefined);
    return {
      name: title.slice('Repository '.length),
      host: values.preauthtunnel || values.transporttunnel || values.proxy ? undefined : host,
      port: Number(values.remoteport) || undefined,
      user: values.remoteuser,
      tls: !isOff(values.ssl) ? 'implicit' : isOff(values.starttls) ? 'none' : 'offered',
      cacert: values.sslcacertfile === 'OS-DEFAULT' ? undefined : values.sslcacertfile,
      password: values.remotepass,
      passwordFile: values.remotepassfile,
    };
  });
}

/** The configuration is a Lua program, which is not run: only the constants in `IMAP { … }` are read. */
function imapfilterAccounts(text: string): Written[] {
  const code = text.replace(/--\[\[[\s\S]*?\]\]|^[ \t]*--.*/gm, '');
  const plain = /\boptions\.starttls\s*=\s*false\b/.test(code) ? 'none' : 'offered';
  const tables = code.matchAll(/\bIMAP\s*\(?\s*\{((?:'[^'\n]*'|"[^"\n]*"|[^}'"])*)\}/g);
  return Array.from(tables, ([, table = ''], at) => {
    const fields = table.matchAll(/(\w+)\s*=\s*(?:'([^'\\\n]*)'|"([^"\\\n]*)"|(\d+))\s*(?:[,;]|--|$)/g);
    const values: Values = Object.fromEntries(Array.from(fields, ([, key, a, b, c]) => [key, a ?? b ?? c]));
    return {
      name: String(at + 1),
      host: values.server,
      port: Number(values.port) || undefined,
      user: values.username,
      tls: /\bssl\s*=\s*(?!nil\b)\S/.test(table) ? 'implicit' : plain,
      password: values.password,
    };
  });
}

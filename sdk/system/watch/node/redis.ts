import type { DatabaseEffect } from '../../../../shared/protocol/planning/effect.ts';
import type { Channel } from './channel.ts';
import { type Connection, type Conversation, utf8 } from './connection.ts';
import { tlsSettings } from './tls.ts';

const COMMAND = /^\*\d+\r\n\$\d+\r\n/;
/** No login, key number or command's name is longer than this. */
const LONGEST_WORD = 4096;
const HANDSHAKE = /^(?:client|info|ping|quit|command|readonly|cluster|sentinel|[ps]?(?:un)?subscribe)$/;

/** Redis takes its login in the clear, so no client library has to be known. `undefined` for another protocol. */
export function redisConversation(channel: Channel, { address }: Connection, first: Buffer): Conversation | undefined {
  if (!COMMAND.test(first.toString('latin1', 0, 32))) return undefined;
  let login: Pick<DatabaseEffect, 'user' | 'password'> = {};
  let selected = '0';
  const reported = new Set<string | undefined>();

  /** The databases that a command may change. `undefined` stands for all. */
  function databasesOf([name = '', ...args]: string[]): (string | undefined)[] {
    const command = name.toLowerCase();
    const option = (word: string, count: number): string[] => {
      const at = args.findIndex((arg, place) => place > 0 && arg.toLowerCase() === word);
      return at < 0 ? [] : args.slice(at + 1, at + 1 + count);
    };
    if (command === 'select') selected = args[0] ?? selected;
    else if (command === 'auth' || command === 'hello') {
      const given = command === 'auth' ? args : option('auth', 2);
      if (given.length > 0) login = { user: given.at(-2), password: given.at(-1) };
    } else if (command === 'flushall') return [undefined];
    else if (command === 'swapdb') return args;
    else if (command === 'move') return [selected, ...args.slice(1)];
    else if (!HANDSHAKE.test(command)) return [selected, ...(command === 'copy' ? option('db', 1) : [])];
    return [];
  }

  const commandsIn = commandReader();
  return (pieces, tls) => {
    for (const command of commandsIn(pieces)) {
      for (const database of databasesOf(command).filter((each) => !reported.has(each))) {
        const { cacert, cert, key } = tls ? tlsSettings(tls) : {};
        const settings = tls && ({ tls: 'true', cacert, cert, key } as Record<string, string>);
        channel.holdOnce({ does: 'database', engine: 'redis', address, database, ...login, settings });
        reported.add(database);
      }
    }
  };
}

/** Splits writes into commands, each with its first few words. A long word is passed over unread. */
function commandReader(): (pieces: Buffer[]) => string[][] {
  let [line, word, words, wordsLeft, bytesLeft] = ['', '', [] as string[], 0, 0];
  return (pieces) => {
    const commands: string[][] = [];
    for (const piece of pieces) {
      for (let at = 0; at < piece.length; ) {
        const end =
          bytesLeft > 0 ? Math.min(at + bytesLeft, piece.length) : piece.indexOf('\n', at) + 1 || piece.length;
        if (bytesLeft > 0) {
          const wanted = words.length < 8 && word.length + bytesLeft <= LONGEST_WORD;
          if (wanted) word += piece.toString('latin1', at, end);
          bytesLeft -= end - at;
          if (bytesLeft === 0 && words.length < 8) words.push(utf8(word.slice(0, -2)));
          if (bytesLeft === 0 && --wordsLeft === 0) commands.push(words);
        } else {
          line += piece.toString('latin1', at, end);
          const count = line.endsWith('\n') ? Number.parseInt(line.slice(1), 10) : undefined;
          if (count !== undefined && line.startsWith('*')) [words, wordsLeft] = [[], count];
          else if (count !== undefined) [word, bytesLeft] = ['', count + 2];
          if (count !== undefined) line = '';
        }
        at = end;
      }
    }
    return commands;
  };
}

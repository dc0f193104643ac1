import { commandLine } from '../../shell/quote.ts';
import { passwordWord } from '../common/reference-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { MailTarget } from './target.ts';

/** Logs in as `imap`. Its one argument is the target, as JSON. `alias` gives the server's name for a folder. */
const LOG_IN = String.raw`
import base64, hashlib, imaplib, json, os, re, ssl, subprocess, sys
target = json.loads(sys.argv[1]); account = target['account']; alias = lambda name: name
def text(path): return open(os.path.expanduser(path), encoding='utf-8-sig').read()
if account['client'] == 'himalaya':
  import tomllib
  own = [os.environ.get('XDG_CONFIG_HOME', '') + '/himalaya/config.toml', '~/Library/Application Support/himalaya/config.toml', '~/.config/himalaya/config.toml', '~/.himalayarc']
  files = account.get('files') or (os.environ.get('HIMALAYA_CONFIG') or next(f for f in own if os.path.isfile(os.path.expanduser(f)))).split(':')
  def merge(a, b): return {**a, **{k: merge(a.get(k), v) for k, v in b.items()}} if type(a) is type(b) is dict else b
  config = {}
  for file in files: config = merge(config, tomllib.loads(text(file)))
  name = account.get('name', 'default')
  found = next(a for n, a in config['accounts'].items() if (a.get('default') if name == 'default' else n == name))
  backend = found['backend']; bearer = backend['auth']['type'] == 'oauth2'; auth = backend['auth'].get('access-token', backend['auth'])
  server = dict(backend, user=backend['login'], tls={'none': 'none', 'start-tls': 'starttls'}.get(backend.get('encryption', {}).get('type'), 'implicit'))
  if 'raw' not in auth and 'files' in account: sys.exit('the password command of a file that the call chose is not run')
  secret = auth.get('raw') or subprocess.check_output(auth.get('cmd') or auth['command'], shell=True, text=True, stdin=subprocess.DEVNULL).splitlines()[0]
  names = {k.lower(): v for k, v in found.get('folder', {}).get('aliases', {}).items()}
  alias = lambda name: names.get(name.lower(), name)
else:
  server, bearer, secret = account['server'], account.get('bearer'), os.environ.get('MAIL_PASSWORD')
  if 'netrc' in account:
    import netrc
    server['user'], _, secret = netrc.netrc(None if account['netrc'] is True else account['netrc']).authenticators(server['host'])
  elif 'login' in account: secret = secret.removeprefix(server['user'] + ':')
context = ssl._create_unverified_context() if server.get('insecure') else ssl.create_default_context(cafile=server.get('cacert'))
imap = imaplib.IMAP4_SSL(server['host'], server['port'], ssl_context=context) if server['tls'] == 'implicit' else imaplib.IMAP4(server['host'], server['port'])
if server['tls'] == 'starttls' or server['tls'] == 'offered' and 'STARTTLS' in imap.capabilities: imap.starttls(context)
if bearer: imap.authenticate('XOAUTH2', lambda _: 'user=%s\1auth=Bearer %s\1\1' % (server['user'], secret))
elif secret.isascii(): imap.login(server['user'], secret)
else: imap.authenticate('PLAIN', lambda _: '\0%s\0%s' % (server['user'], secret))
def ok(answer): return answer[1] if answer[0] == 'OK' else sys.exit(str(answer[1]))
def quoted(name): return '"%s"' % re.sub(r'([\\"])', r'\\\1', name)
def messages(folder, readonly):
  ok(imap.select(quoted(folder), readonly))
  for uid in ok(imap.uid('SEARCH', 'ALL'))[0].split():
    about = ok(imap.uid('FETCH', uid, '(FLAGS INTERNALDATE)'))[-1].decode()
    flags = '(%s)' % ' '.join(sorted(set(re.search(r'FLAGS \((.*?)\)', about)[1].split()) - {'\\Recent'}))
    yield uid, flags, re.search('INTERNALDATE (".*?")', about)[1], ok(imap.uid('FETCH', uid, '(BODY.PEEK[])'))[0][1]
`;

/** A line of JSON for each folder that the call works in, and one for each of its messages. */
const DUMP = String.raw`
def wire(name): return re.sub('[^ -~]+', lambda run: '&%s-' % base64.b64encode(run[0].encode('utf-16be'), b'+,').decode().rstrip('='), name.replace('&', '&-'))
for row in ok(imap.list()):
  if not row: continue
  head, literal = row if type(row) is tuple else (row, b'')
  flags, mark, name = re.match(r'\((.*?)\) "?\\?(NIL|.)"? (.*)', head.decode()).groups()
  name = literal.decode() or re.sub(r'\\(.)', r'\1', re.sub('^"|"$', '', name))
  def named(effect):
    own = wire(alias(effect.get('folder', ''))).lower()
    return own in ('', name.lower()) or effect['does'] == 'rename' and name.lower().startswith(own + mark)
  if re.search('(?i)noselect|nonexistent', flags) or not any(map(named, target['effects'])): continue
  answer = imap.select(quoted(name), True)
  if answer[0] != 'OK' and re.search(b"NONEXISTENT|doesn.t exist", answer[1][0]): continue
  print(json.dumps([name]))
  for _, flags, date, body in messages(name, True): print(json.dumps([flags, date, base64.b64encode(body).decode()]))
`;

/** Restores missing folders and messages, and the flags of the rest. Removes nothing. */
const LOAD = `
for line in sys.stdin:
  row = json.loads(line)
  if len(row) == 1:
    folder, present = row[0], {}
    imap.create(quoted(folder))
    for uid, flags, _, body in messages(folder, False): present.setdefault(hashlib.sha256(body).digest(), []).append((uid, flags))
    continue
  flags, date, body = row[0], row[1], base64.b64decode(row[2])
  twins = present.get(hashlib.sha256(body).digest())
  if not twins: ok(imap.append(quoted(folder), flags, date, body))
  elif (twin := twins.pop(0))[1] != flags: ok(imap.uid('STORE', twin[0], 'FLAGS', flags))
`;

function python(work: string, { account, effects }: MailTarget): string | undefined {
  if (account.client !== 'curl' && account.client !== 'himalaya') return undefined;
  const { password: _, ...rest } = { password: undefined, ...account };
  const line = commandLine(['python3', '-I', '-c', LOG_IN + work, JSON.stringify({ account: rest, effects })]);
  const password = account.client === 'curl' && passwordWord(account);
  return password ? `MAIL_PASSWORD=${password} ${line}` : line;
}

/** Python's own IMAP client, for curl can set neither the flags nor the date of a message. MCP tools have no shell form. */
export const mail: KindCommands<MailTarget> = {
  kind: 'mail',
  command: (target) => python(DUMP, target),
  restore: (target) => python(LOAD, target),
};

/** From `://` to the end of the word, or to the next URL. A quote between two letters does not end the word. */
const AFTER_USER = /:\/\/(?!\[)([^\s:/'"]{0,256}):((?:(?!:\/\/)[^\s'"]|(?<=\w)['"](?=\w)){1,8192})/g;
/**
 * URL schemes whose paths often hold an `@`: `/users/me@example.com`, `/@scope/name`, `/repo.git@v1`,
 * `/image@sha256:…`.
 */
const AT_IN_PATHS = /(?:^|[^a-z])(?:https?|wss?|git|hg|svn|ssh|scp|rsync|s?ftps?|davs?|imaps?|docker|oci|file)$/i;
/** What follows a query's start, or an escaped line break, is no part of a login. */
const PAST_LOGIN = /\?[a-z]\w+=|\\n/i;
const LARGEST_PORT = 65_535;

/**
 * Where the passwords of a text's URLs are, also those in which nobody escaped `/`, `?`, `#`, `@` or a quote. `inDoubt`
 * also counts that of `http://ada:123/x@example.com`, which a client reads as a port and a path.
 */
export function urlPasswords(text: string, inDoubt = true): [start: number, end: number][] {
  return [...text.matchAll(AFTER_USER)].flatMap(({ index, 0: whole, 1: user = '', 2: rest = '' }) => {
    const start = index + whole.length - rest.length;
    const length = passwordLength(text.slice(Math.max(0, index - 16), index), user, rest, inDoubt);
    return length > 0 ? [[start, start + length]] : [];
  });
}

/** Escapes a URL's password, so that a parser takes no part of it for a host or a path. */
export function withPasswordEscaped(url: string): string {
  const [start, end] = urlPasswords(url, false)[0] ?? [];
  if (start === undefined) return url;
  return url.slice(0, start) + url.slice(start, end).replace(/[/?#@]/g, encodeURIComponent) + url.slice(end);
}

/** `rest` follows `scheme://user:`, where the user may also be a host, and the rest then starts with its port. */
function passwordLength(scheme: string, user: string, rest: string, inDoubt: boolean): number {
  const password = /^[^@]*(?:@[^@/]*)*(?=@)/.exec(rest)?.[0] ?? '';
  const after = rest.slice(password.length);
  const mayBePort = user !== '' && Number(/^\d+(?=[/?#])/.exec(rest)?.[0]) <= LARGEST_PORT;
  if (password === '' || (mayBePort && PAST_LOGIN.test(password))) return 0;
  // `http://a:123/b@c` is a valid URL as it is. Only a second port shows that `123` was part of a password.
  const mayBeLogin =
    inDoubt && !/\.|^localhost$/.test(user) && /[^/]$/.test(password) && /^@[\w-]+\.[a-z]/i.test(after);
  if (AT_IN_PATHS.test(scheme))
    return !mayBePort || mayBeLogin || /^@[\w.-]+:\d+(?:[/?]|$)/.test(after) ? password.length : 0;
  const [place = ''] = after.split(/[;&|<>(),]/, 1)[0]?.split(PAST_LOGIN, 1) ?? [];
  return password.length + place.lastIndexOf('@');
}

import type { Arg } from '../../../shell/arg.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';

/** Every option of wget that a rule knows. Its `-nv` is `-n` with the value `v`. */
const WGET = {
  method: '--method=',
  post: '--post-data= --post-file=',
  body: '--body-data= --body-file=',
  header: '--header=',
  user: '--user= --http-user=',
  password: '--password= --http-password=',
  noChallenge: '--auth-no-challenge',
  cookie: '--load-cookies=',
  insecure: '--no-check-certificate',
  cacert: '--ca-certificate=',
  cert: '--certificate=',
  key: '--private-key=',
  noProxy: '--no-proxy',
  spider: '--spider',

  output: '-O= --output-document=',
  folder: '-P= --directory-prefix=',
  record: '-o= -a= --output-file= --append-output= --save-cookies=',
  serverName: '-i= --input-file= --content-disposition --trust-server-names',
  other: `-q -v -S -4 -6 -c -N -n= -t= -T= -U= -w= --quiet --verbose --no-verbose --server-response --inet4-only
    --inet6-only --no-cache --no-cookies --no-hsts --retry-connrefused --show-progress --https-only --content-on-error
    --progress= --tries= --timeout= --connect-timeout= --read-timeout= --wait= --waitretry=
    --user-agent= --referer= --max-redirect= --limit-rate= --continue --timestamping --no-clobber`,
};
export type WgetLine = Options<keyof typeof WGET>;

export function parseWget(args: readonly Arg[]): WgetLine {
  return parseOptions(args, WGET, { exact: true });
}

export function wgetMethod({ value, has }: WgetLine): Arg {
  return value('method') ?? (has('post') ? 'POST' : 'GET');
}

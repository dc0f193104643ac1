import { type Scan, scanner, valuesOf } from '../../shell/rules/reader.ts';

/** The paths and URLs that a command reads. */
export interface Reach {
  paths: string[];
  urls: string[];
}

type Reader = (args: readonly string[]) => Reach | undefined;

/** Narrow enough that curl and a URL parser cannot disagree about the host. */
const PLAIN_URL = /^https?:\/\/(?:[\w.%:~!+-]+@)?(?:[a-z\d.-]+|\[[\da-f:]+\])(?::\d+)?(?:[/?][^\s\\#]*)?$/i;
const FIND_TEST = /^-(?:i?name|i?path|type|maxdepth|mindepth)$/;

function reading(grammar: string, reach: (scan: Scan, operands: string[]) => Reach | undefined): Reader {
  const scan = scanner(grammar);
  return (args) => {
    const scanned = scan(args);
    return scanned && reach(scanned, scanned.operands as string[]);
  };
}

const files = (grammar: string): Reader => reading(grammar, (_, paths) => ({ paths, urls: [] }));

const find: Reader = (args) => {
  const start = args.findIndex((word) => word.startsWith('-'));
  const tests = start < 0 ? [] : args.slice(start);
  const plain = tests.every((word, at) => at % 2 === 1 || FIND_TEST.test(word));
  return plain ? { paths: args.slice(0, args.length - tests.length), urls: [] } : undefined;
};

const curl = reading('-s -S -f -H= -u= -X= --silent --show-error --fail --header= --user= --request=', (scan, urls) => {
  const rerouted = valuesOf(scan, '-H --header').some((header) =>
    /^\s*(?:host|x-forwarded)|[\r\n]/i.test(header ?? ''),
  );
  return !rerouted && urls.length === 1 && PLAIN_URL.test(urls[0] ?? '') ? { paths: [], urls } : undefined;
});

/**
 * The commands whose whole reach their words show. Being read-only is not enough: `grep -r` opens files that it does
 * not name, `curl -L` goes where it is sent, and `kubectl get` picks its host from a file.
 */
const READERS = new Map<string, Reader>(
  Object.entries({
    cat: files(''),
    head: files('-c= -n='),
    tail: files('-c= -n='),
    wc: files('-c -l -w'),
    ls: files('-1 -a -A -d -F -h -l -R -r -S -t'),
    stat: files('-L'),
    du: files('-h -k -s -d='),
    file: files('-b -L'),
    readlink: files('-f'),
    getfacl: files('-p'),
    grep: reading('-c -E -F -H -h -i -l -n -v -w -m= -A= -B= -C=', (_, [, ...paths]) => ({ paths, urls: [] })),
    find,
    which: reading('-a', () => ({ paths: [], urls: [] })),
    curl,
  }),
);

export const READER_NAMES: readonly string[] = [...READERS.keys()];

/** The paths and URLs that a command reads, or `undefined` if they are not known. */
export function reachOf([program = '', ...args]: readonly string[]): Reach | undefined {
  return READERS.get(program)?.(args);
}

/** curl without the user's `.curlrc`, which may write files, and failing on an error or a redirect. */
export function hardened(argv: readonly string[]): readonly string[] {
  return argv[0] === 'curl' ? ['curl', '-q', '-gsSfL', '--max-redirs', '0', ...argv.slice(1)] : argv;
}

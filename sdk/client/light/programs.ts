/**
 * The programs that a command from the service may start. Each pattern is tested against the arguments, joined by
 * spaces. In a path, and in a word with an expansion, a space is an underscore.
 */

/** Shell built-ins and text tools. A pattern matches the forms that write a file or start a program. */
export const TOOLS: Record<string, RegExp | null> = {
  ...Object.fromEntries(
    `: [ test true false echo printf cd pwd exit return break continue unset cat cksum cut tr grep head tail wc ls id stat readlink
    realpath basename dirname paste cmp jq mktemp sleep which`
      .split(/\s+/)
      .map((name) => [name, null]),
  ),
  sort: / (?:-\w*o|--o|--com)/,
  awk: /system|getline|print[^;}]*[>|]| -[fiEl]/,
  sed: / (?:-\w*[if]|--)|(?:^|[\s;{}!\d$]|[/,|][gip\d]*)[wWe](?:\s|;|$)/,
  tar: / (?:-\w*[IF]|--(?:to-|use-|check|rem|rsh|rmt|info|new-|del|ind))/,
  find: / -(?:delete|fprint|fls|ok|execdir)/,
};

/** Programs that write where their last argument, or each of them, says. Only the script's temporary folder will do. */
export const WRITERS: Record<string, 'last' | 'each'> = {
  rm: 'each',
  mv: 'each',
  mkdir: 'each',
  cp: 'last',
  chmod: 'last',
  split: 'last',
};

const GIT_OPTIONS = String.raw`(?: (?:-C \S+|-c (?:core\.fsmonitor=false|core\.hooksPath=/dev/null|gc\.auto=0|core\.quot\S+)|--(?:no-|git-dir=|work-tree=|literal-)\S+))*`;
const GIT_READERS = String.raw`rev-parse|rev-list|for-each-ref|show-ref|ls-files|ls-tree|ls-remote|diff(?:-index|-files|-tree)?|log|show|status|cat-file|merge-base|check-\w+|fsck(?!.*--lost)|pack-objects.* --stdout|symbolic-ref(?: -\S+)* \S+$|config(?: --?(?:z|null|bool|type\S+|local))* (?:--get|--list|-l|[^-\s]\S*$)|branch(?: --(?:show-current|list|merged|no-merged|format\S*|remotes|all)| -[ar]\b|$)(?!.* -[-\w]*[dDmMcCf]\b)|tag(?: -l| --list|$)|remote(?: get-url| -v|$)|(?:stash|worktree) list|clean -\w*n`;
export const GIT_READS = new RegExp(
  `^${GIT_OPTIONS} (?:${GIT_READERS})(?!.* --(?:output|upload-pack|ext-diff|textconv))`,
  's',
);

const ANY = /^/;
const DUMP = /^(?!.* (?:-[frT]|--(?:file|result-file|tab|out)))/s;
const SELECT = / -BNe SELECT [^;]*$/;
const ENGINE = /^(?!.* (?:volume (?:rm|prune)|system|run|kill|down) )/s;
const CURL = /^(?!.* (?:-[XdTFoOK]|--(?:request|data|json|upload|form|output|config)))/s;
const AWS = / (?:s3api (?:get|list|head)-|dynamodb (?:describe-|scan|get-item))/;

/** For each kind, its own clients, each with the form in which it only reads. `revert` may use them in any form. */
export const CLIENTS: Record<string, Record<string, RegExp>> = {
  git: { git: GIT_READS },
  'git-remote': {
    git: new RegExp(String.raw`${GIT_READS.source}|^ init -q --bare \0\$t$|^ --git-dir=\0\$t fetch `, 's'),
  },
  sql: {
    psql: / -c BEGIN[A-Z ]* READ ONLY /,
    ...{ pg_dump: DUMP, mysqldump: DUMP, 'mariadb-dump': DUMP, mysql: SELECT, mariadb: SELECT },
    sqlite3: /^ -init \/dev\/null (?:-readonly )?\S+ (?:\.backup_'\0\$t'|\.dump|SELECT [\w ]+)$/,
  },
  redis: { 'redis-cli': / EVAL_RO /, 'valkey-cli': / EVAL_RO / },
  mongodb: { mongodump: DUMP, mongorestore: /$^/ },
  http: { curl: CURL, gh: /^ auth token / },
  command: { curl: CURL },
  s3: { aws: AWS, rclone: /^ copy \S+ \S+ \0\$d / },
  dynamodb: { aws: AWS },
  'vault-kv': { vault: /^ (?:read|kv get) / },
  terraform: { terraform: /^ state pull$/, tofu: /^ state pull$/ },
  kubernetes: { kubectl: / (?:get|api-resources) /, helm: / get manifest / },
  containers: { docker: ENGINE, podman: ENGINE, nerdctl: ENGINE, 'docker-compose': ENGINE },
  crontab: { crontab: / -l$/ },
  packages: {
    ...{ npm: /^ ls /, uv: /^ pip freeze /, 'dpkg-query': ANY, 'apt-get': /$^/ },
    ...{ conda: /^ list/, mamba: /^ list/, micromamba: /^ list/, '\0$p': / freeze$/ },
  },
};

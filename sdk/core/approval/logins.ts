/** A family of clients that find their own credentials, without the call naming them. */
export interface Login {
  /** Represents this login among a host's allowed words. Contains a space, so no word of a call can collide with it. */
  word: string;
  /** The kinds of step, and of hop, whose captures log in as these clients do. */
  kinds: readonly string[];
  programs: RegExp;
  /** Matches `NAME=value` for a variable that sets these clients up. */
  variables: RegExp;
  /** The clients' config files, relative to the home folder. */
  files: readonly string[];
  /**
   * The only variables from which they take a password for any host. Where this is absent the login also lives in files,
   * so a project's dotenv file, which the agent can write, cannot vouch for a host.
   */
  passwords?: readonly string[];
}

export const LOGINS: readonly Login[] = [
  {
    word: 'web login',
    kinds: ['http', 'command'],
    programs: /^(?:curl|wget|https?|xhs?|gh)$/,
    variables: /^GH_|=https?:/,
    files: ['.netrc', '.config/gh/hosts.yml'],
    passwords: [],
  },
  {
    word: 'sql login',
    kinds: ['sql'],
    programs: /^(?:psql|pg_dump|dropdb|createdb|mysql\w*|mariadb[\w-]*)$/,
    variables: /^(?:PG|POSTGRES|MYSQL|MARIADB|DB_|DATABASE)|=(?:jdbc:)?(?:postgres|mysql|mariadb)/,
    files: ['.pgpass', '.pg_service.conf', '.my.cnf'],
    passwords: ['PGPASSWORD', 'MYSQL_PWD'],
  },
  {
    word: 'redis login',
    kinds: ['redis'],
    programs: /^(?:redis|valkey)-cli$/,
    variables: /redis|valkey/i,
    files: [],
    passwords: ['REDISCLI_AUTH'],
  },
  { word: 'mongodb login', kinds: ['mongodb'], programs: /^mongo\w*$/, variables: /mongo/i, files: [], passwords: [] },
  {
    word: 'mail login',
    kinds: ['mail'],
    programs: /^curl$/,
    variables: /imap|mail/i,
    files: ['.netrc'],
    passwords: [],
  },
  {
    word: 'aws login',
    kinds: ['s3', 'dynamodb'],
    programs: /^(?:aws|rclone)$/,
    variables: /^(?:AWS|S3|RCLONE)_/,
    files: ['.aws/config', '.config/rclone/rclone.conf'],
  },
  { word: 'vault login', kinds: ['vault-kv'], programs: /^vault$/, variables: /^VAULT_/, files: [] },
  { word: 'cluster login', kinds: ['kubernetes'], programs: /^(?:kubectl|helm)$/, variables: /^KUBE/, files: [] },
  {
    word: 'engine login',
    kinds: ['containers', 'container'],
    programs: /^(?:docker|podman)$/,
    variables: /^(?:DOCKER|CONTAINER)_/,
    files: [],
  },
  {
    word: 'git login',
    kinds: ['git-remote'],
    programs: /^git$/,
    variables: /^GIT/,
    files: ['.git-credentials', '.netrc', '.config/gh/hosts.yml', '.ssh/config', '.ssh/known_hosts'],
  },
  {
    word: 'ssh login',
    kinds: ['ssh'],
    programs: /^ssh$/,
    variables: /^SSH/,
    files: ['.ssh/config', '.ssh/known_hosts'],
  },
];

export function loginWordOf(kind: string): string {
  return LOGINS.find(({ kinds }) => kinds.includes(kind))?.word ?? `${kind} login`;
}

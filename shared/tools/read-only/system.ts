import { curl, wget } from './http.ts';
import { type Args, allMatch, always, atMost, each, given, only, type Reader, subcommands, unless } from './reader.ts';

/** An operand that is not a format sets the clock, except under BSD's `-j`. */
const date = only(
  '-uRjn -dfrv= -I? --utc --universal --rfc-email --rfc-2822 --rfc-3339= --iso-8601 --date= --file= --reference= --debug',
  (scan) => given('-j')(scan) || allMatch(scan.operands, /^\+/),
);

/** A pager's `+` operand is a command, and one of its commands starts a shell. */
const pagerOptions = unless('-o -O -k --log-file --LOG-FILE --lesskey-file --lesskey-src --lesskey-content');
function pager(args: Args): boolean {
  return pagerOptions(args) && allMatch(args, /^(?!\+)|^\+(\d*[GgF]?|\/[\w .-]*)$/);
}

/** ip's options are words with one dash, and it takes abbreviations: `ip l s` is `ip link set`. */
function ip(args: Args): boolean {
  const start = args.findIndex((word) => !/^-([46cdjops]|br|brief|json|color|details|stats)$/.test(word ?? ''));
  const words = args.slice(start, start + 2);
  return (
    allMatch(words.slice(0, 1), /^(a|addr|address|l|link|r|route|n|neigh|rule)$/) &&
    allMatch(words.slice(1), /^(show|list|ls|get)$/)
  );
}

/** Programs that report on the machine or the network. They may wait, or answer differently each time. */
export const SYSTEM_READERS: Record<string, Reader> = {
  ...each(
    `sleep yes cal ncal bc df free uptime w who users last finger pinky tty ps pstree pgrep pidof top vmstat iostat mpstat
     lsblk lscpu lsmod lspci lsusb lsb_release findmnt mountpoint getent getconf locale locate mdfind mdls sw_vers
     vm_stat apropos whatis uuidgen clear tput netstat ping ping6 dig host nslookup whois traceroute tracepath readelf
     objdump otool pbpaste`,
    always,
  ),
  ...each('less more zless zmore', pager),
  curl,
  wget,
  date,
  ip,
  shuf: unless('-o --output', 'in'),
  man: only('-afkKw -sSM= --all --where --path --apropos --whatis'),
  nm: unless('--plugin'),
  lsof: unless('-D'),
  fuser: unless('-k --kill'),
  ss: unless('-K -D --kill --diag'),
  hostname: only('-aAdfiIsy --fqdn --long --short --domain --ip-address --all-ip-addresses --all-fqdns', atMost(0)),
  ifconfig: only('-alsuv', atMost(1)),
  route: only('-ne46', atMost(0)),
  arp: only('-anev'),
  mount: only('-lv -t=', atMost(0)),
  crontab: only('-l -u=', (scan) => given('-l')(scan) && scan.operands.length === 0),
  sysctl: only('-aAbenN --all --values --names', ({ operands }) => allMatch(operands, /^[^=]*$/)),
  dmesg: only('-HkLrtTuwx -fl= --human --ctime --kernel --follow --color --level= --facility= --since= --until='),
  xattr: only('-lprsvx'),
  journalctl: only(
    `-abefklmqrx -gnopStuU= --no-pager --follow --reverse --boot --dmesg --user --system --utc --quiet --catalog --all
     --pager-end --disk-usage --list-boots --no-hostname --unit= --user-unit= --lines= --output= --priority= --since=
     --until= --grep= --identifier=`,
  ),
  systemctl: subcommands(
    {
      '': always,
      ...each(
        `status show cat is-active is-enabled is-failed is-system-running get-default list-units list-unit-files
         list-timers list-sockets list-jobs list-dependencies`,
        always,
      ),
    },
    '-alq -t= --user --system --no-pager --no-legend --all --full --quiet --failed --type= --state=',
  ),
  service: (args) => args.length <= 2 && (args.length === 2 ? args[1] === 'status' : args[0] === '--status-all'),
  ...each('hostnamectl timedatectl', subcommands({ '': always, ...each('status show', always) })),
  launchctl: subcommands(each('list print', always)),
  defaults: subcommands(each('read read-type domains find', always)),
  diskutil: subcommands(each('list info', always)),
  tmux: subcommands(each('ls list-sessions list-windows list-panes has-session', only('-as -t=', atMost(0)))),
  screen: (args) => args.length === 1 && allMatch(args, /^-(ls|list)$/),
};

import {
  type Args,
  allMatch,
  always,
  atMost,
  each,
  given,
  only,
  type Reader,
  subcommands,
  unless,
} from '../../shell/rules/reader.ts';
import { aws } from './aws.ts';

/** An operand that is not a format sets the clock, except under BSD's `-j`. */
const date = only(
  `-u -R -j -n -d= -f= -r= -v= -I[=] --utc --universal --rfc-email --rfc-2822 --rfc-3339= --iso-8601 --date= --file=
   --reference= --debug`,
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
  aws,
  date,
  ip,
  shuf: unless('-o --output', '-i= -n='),
  man: only('-a -f -k -K -w -s= -S= -M= --all --where --path --apropos --whatis'),
  nm: unless('--plugin'),
  lsof: unless('-D'),
  fuser: unless('-k --kill'),
  ss: unless('-K -D --kill --diag'),
  hostname: only(
    '-a -A -d -f -i -I -s -y --fqdn --long --short --domain --ip-address --all-ip-addresses --all-fqdns',
    atMost(0),
  ),
  ifconfig: only('-a -l -s -u -v', atMost(1)),
  route: only('-n -e -4 -6', atMost(0)),
  arp: only('-a -n -e -v'),
  mount: only('-l -v -t=', atMost(0)),
  sysctl: only('-a -A -b -e -n -N --all --values --names', ({ operands }) => allMatch(operands, /^[^=]*$/)),
  dmesg: only(
    `-H -k -L -r -t -T -u -w -x -f= -l= --human --ctime --kernel --follow --color --level= --facility= --since=
     --until=`,
  ),
  journalctl: only(
    `-a -b -e -f -k -l -m -q -r -x -g= -n= -o= -p= -S= -t= -u= -U= --no-pager --follow --reverse --boot --dmesg --user
     --system --utc --quiet --catalog --all --pager-end --disk-usage --list-boots --no-hostname --unit= --user-unit=
     --lines= --output= --priority= --since= --until= --grep= --identifier=`,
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
    '-a -l -q -t= --user --system --no-pager --no-legend --all --full --quiet --failed --type= --state=',
  ),
  service: (args) => args.length <= 2 && (args.length === 2 ? args[1] === 'status' : args[0] === '--status-all'),
  ...each('hostnamectl timedatectl', subcommands({ '': always, ...each('status show', always) })),
  launchctl: subcommands(each('list print', always)),
  defaults: subcommands(each('read read-type domains find', always)),
  diskutil: subcommands(each('list info', always)),
  tmux: subcommands(each('ls list-sessions list-windows list-panes has-session', only('-a -s -t=', atMost(0)))),
  screen: (args) => args.length === 1 && allMatch(args, /^-(ls|list)$/),
};

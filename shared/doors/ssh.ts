import type { Hop } from '../protocol/planning/step.ts';

/**
 * What ssh may do for a capture, which runs before anyone has agreed to the call: choose an endpoint and an identity,
 * and nothing else. The planner, the step's shell commands and the client's door all go by this one file.
 */

type SshHop = Extract<Hop, { via: 'ssh' }>;

/** ssh keeps the first value that it reads, so these win over the hop's options and the user's configuration. */
const FIXED = `BatchMode=yes StrictHostKeyChecking=yes UpdateHostKeys=no CheckHostIP=no ClearAllForwardings=yes
  ForwardAgent=no ForwardX11=no Tunnel=no PermitLocalCommand=no RemoteCommand=none ControlMaster=no AddKeysToAgent=no`;
const DEFAULTS = 'ConnectTimeout=10 ServerAliveInterval=15';

/** A host's or a user's name can reach a shell, through the tokens of a `ProxyCommand` in the user's configuration. */
const NAME = /^(?!-)[\w.@:%+,/[\]-]+$/;
const ANY = /^[^\n\0]+$/;

const FLAGS = new Map(
  Object.entries({
    ...Object.fromEntries(['-b', '-B', '-c', '-J', '-l', '-m', '-p'].map((flag) => [flag, NAME])),
    '-i': ANY,
    '-S': ANY,
    // Any other file could name a command.
    '-F': /^(\/dev\/null|none)$/,
  }),
);

const NAMING_SETTING = /^(port|user|hostname|hostkeyalias|proxyjump|bindaddress|bindinterface|addressfamily)$/;
const ROUTING_SETTING = new RegExp(
  `^(identityfile|identitiesonly|identityagent|certificatefile|(user|global)knownhostsfile|controlpath|connecttimeout|` +
    `ciphers|macs|compression|ipqos|\\w+algorithms|pubkeyacceptedkeytypes|\\w+authentications?)$`,
);
/** Settings that a capture can drop and still reach the same host as the call. */
const NEEDLESS_SETTING = new RegExp(
  `^(batchmode|stricthostkeychecking|updatehostkeys|checkhostip|hashknownhosts|visualhostkey|loglevel|requesttty|` +
    `serveralive\\w+|tcpkeepalive|connectionattempts|numberofpasswordprompts|control(master|persist)|escapechar|` +
    `forward\\w+|\\w+forward|exitonforwardfailure|clearallforwardings|(permit)?localcommand|addkeystoagent|` +
    `usekeychain|(send|set)env)$`,
);

/** Whether a capture leaves this `-o` setting out, rather than refuse the whole hop for it. */
export function isNeedlessSetting(setting: string): boolean {
  const [name, value] = split(setting);
  // With no file of known hosts no key could be checked, so the user's own file is the better one.
  return NEEDLESS_SETTING.test(name) || (name === 'userknownhostsfile' && value === '/dev/null');
}

/** The reason why a capture may not use this hop, if any. It names an option, but never the option's value. */
export function sshRefusal({ host, options }: SshHop): string | undefined {
  if (!NAME.test(host)) return 'a backup does not go to a host whose name has such characters';
  for (let at = 0; at < options.length; at++) {
    const flag = options[at] as string;
    if (flag === '-4' || flag === '-6') continue;
    const given = options[++at] ?? '';
    const [name, value] = flag === '-o' ? split(given) : [flag, given];
    const allowed = NAMING_SETTING.test(name) ? NAME : ROUTING_SETTING.test(name) ? ANY : undefined;
    if ((flag === '-o' ? allowed : FLAGS.get(flag))?.test(value)) continue;
    const option = flag === '-o' ? `-o ${/^\s*(\w*)/.exec(given)?.[1]}` : flag.slice(0, 2);
    return `a backup does not use this ssh ${option}, because it is made before the call is approved. Put it in ~/.ssh/config instead`;
  }
  return undefined;
}

/** The ssh command line up to the remote command. */
export function sshArguments({ host, options }: SshHop): string[] {
  const settings = (list: string): string[] => list.split(/\s+/).map((setting) => `-o${setting}`);
  return ['ssh', '-T', ...settings(FIXED), ...options, ...settings(DEFAULTS), '--', host];
}

function split(setting: string): [name: string, value: string] {
  const [, name = '', value = ''] = /^\s*(\w+)(?:\s*=\s*|\s+)(.*)$/s.exec(setting) ?? [];
  return [name.toLowerCase(), value];
}

import { textAt } from './text-files.ts';

const KERNEL_TYPES = /^(?:proc|sysfs|devtmpfs|devpts|cgroup2?|efivarfs)$/;

export interface Mount {
  path: string;
  /** The mount shows devices or kernel state, as the `dev` and `proc` of a chroot do. */
  kernel: boolean;
}

/** Linux's mount points. A bind mount has the device of its source, so nothing else shows it. Empty on other systems. */
export function mounts(): Mount[] {
  const lines = Buffer.from(textAt('/proc/self/mountinfo'), 'latin1').toString().split('\n').filter(Boolean);
  const all = lines.map((line) => {
    const [, , device, , escaped = '', ...rest] = line.split(' ');
    const path = escaped.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
    return { device, path, type: rest[rest.indexOf('-') + 1] ?? '' };
  });
  // In a container, /dev is an ordinary tmpfs.
  const devices = all.findLast(({ path, type }) => path === '/dev' && type === 'tmpfs')?.device;
  return all.map(({ device, path, type }) => ({ path, kernel: KERNEL_TYPES.test(type) || device === devices }));
}

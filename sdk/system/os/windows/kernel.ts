import { createRequire } from 'node:module';
import type koffi from 'koffi';

/** Windows' own calls. They are bound on first use, since a hook that finds its resident process needs none. */

export const [GENERIC_READ, READ_CONTROL, WRITE_DAC, FILE_WRITE_ATTRIBUTES] = [0x80000000, 0x20000, 0x40000, 0x100];
export const [SHARE_READ, SHARE_WRITE, SHARE_DELETE] = [1, 2, 4];
export const SHARE_ALL = SHARE_READ | SHARE_WRITE | SHARE_DELETE;
const OPEN_EXISTING = 3;
/** `FILE_FLAG_BACKUP_SEMANTICS`, which opens a folder, and `FILE_FLAG_OPEN_REPARSE_POINT`, which follows no link. */
const THE_ENTRY_ITSELF = 0x02200000;
const INVALID_HANDLE = -1;
const CODES: Record<number, string> = {
  2: 'ENOENT',
  3: 'ENOENT',
  5: 'EPERM',
  32: 'EBUSY',
  50: 'ENOTSUP',
  112: 'ENOSPC',
};

const SIGNATURES = {
  CreateFileW: 'kernel32 intptr_t(str16, uint32, uint32, void *, uint32, uint32, void *)',
  CloseHandle: 'kernel32 int(intptr_t)',
  GetLastError: 'kernel32 uint32()',
  GetFileAttributesW: 'kernel32 int32(str16)',
  SetFileAttributesW: 'kernel32 int(str16, uint32)',
  SetFileTime: 'kernel32 int(intptr_t, void *, void *, const int64_t *)',
  GetFileInformationByHandleEx: 'kernel32 int(intptr_t, int, void *, uint32)',
  GetShortPathNameW: 'kernel32 uint32(str16, void *, uint32)',
  LocalFree: 'kernel32 intptr_t(intptr_t)',
  OpenProcessToken: 'advapi32 int(intptr_t, uint32, _Out_ intptr_t *)',
  GetTokenInformation: 'advapi32 int(intptr_t, int, void *, uint32, _Out_ uint32 *)',
  ConvertStringSecurityDescriptorToSecurityDescriptorW: 'advapi32 int(str16, uint32, _Out_ intptr_t *, void *)',
  SetKernelObjectSecurity: 'advapi32 int(intptr_t, uint32, intptr_t)',
} as const;

type Name = keyof typeof SIGNATURES;
const bound = new Map<Name, (...args: unknown[]) => number | bigint>();

export function call(name: Name, ...args: unknown[]): number {
  // Binding makes calls of its own, which would replace the error of this one.
  for (const each of ['GetLastError', name] as const) {
    if (bound.has(each)) continue;
    const [, library, result, parameters] = /^(\w+) (\w+)(.*)/.exec(SIGNATURES[each]) ?? [];
    const { load }: typeof koffi = createRequire(import.meta.url)('koffi');
    bound.set(each, load(`${library}.dll`).func(`${result} __stdcall ${each}${parameters}`));
  }
  return Number(bound.get(name)?.(...args));
}

/** For a call that returns 0 when it fails. */
export function checked(name: Name, subject: string, ...args: unknown[]): void {
  if (call(name, ...args) === 0) throw lastError(name, subject);
}

export function lastError(name: string, subject: string): Error {
  const number = call('GetLastError');
  const code = CODES[number] ?? 'EIO';
  return Object.assign(new Error(`${code}: ${name} '${subject}' (Windows error ${number})`), { code });
}

export function openHandle(native: string, access: number, share = SHARE_ALL): number {
  const handle = call('CreateFileW', native, access, share, null, OPEN_EXISTING, THE_ENTRY_ITSELF, null);
  if (handle === INVALID_HANDLE) throw lastError('open', native);
  return handle;
}

export function withHandle<T>(native: string, access: number, use: (handle: number) => T, share = SHARE_ALL): T {
  const handle = openHandle(native, access, share);
  try {
    return use(handle);
  } finally {
    call('CloseHandle', handle);
  }
}

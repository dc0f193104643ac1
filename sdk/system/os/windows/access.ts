import { call, checked, READ_CONTROL, WRITE_DAC, withHandle } from './kernel.ts';

const [THIS_PROCESS, TOKEN_QUERY, TOKEN_USER] = [-1, 8, 1];
/** `TOKEN_USER` is a pointer and a number, and then the SID that it points to. */
const SID_AT = 16;
/** `DACL_SECURITY_INFORMATION`, and `PROTECTED_DACL_SECURITY_INFORMATION`, which stops inheritance from above. */
const OWN_ACCESS_LIST = 0x80000004;

/** Replaces the access list of a pipe, or of a folder and what is made in it later, with one for this user alone. */
export function restrictToUser(native: string, { inherited }: { inherited: boolean }): void {
  const descriptor = [0];
  const text = `D:P(A;${inherited ? 'OICI' : ''};FA;;;${userSid()})`;
  checked('ConvertStringSecurityDescriptorToSecurityDescriptorW', text, text, 1, descriptor, null);
  try {
    withHandle(native, READ_CONTROL | WRITE_DAC, (handle) =>
      checked('SetKernelObjectSecurity', native, handle, OWN_ACCESS_LIST, descriptor[0]),
    );
  } finally {
    call('LocalFree', descriptor[0]);
  }
}

export function userSid(): string {
  const [token, bytes] = [[0], Buffer.alloc(256)];
  checked('OpenProcessToken', 'this process', THIS_PROCESS, TOKEN_QUERY, token);
  try {
    checked('GetTokenInformation', 'this process', token[0], TOKEN_USER, bytes, bytes.length, [0]);
  } finally {
    call('CloseHandle', token[0]);
  }
  const sid = bytes.subarray(SID_AT);
  const parts = Array.from({ length: sid.readUInt8(1) }, (_, at) => sid.readUInt32LE(8 + 4 * at));
  return ['S', sid.readUInt8(0), sid.readUIntBE(2, 6), ...parts].join('-');
}

export function errorCode(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'EFBIG', 'SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE'].includes(errorCode(error) ?? '');
}

/** Runs a lookup or a parse, and treats any error as "not found". */
export function quietly<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** For `catch`: turns an error with one of these codes into `undefined`, and rethrows any other. */
export function ifCode(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(errorCode(error) ?? '')) throw error;
  };
}

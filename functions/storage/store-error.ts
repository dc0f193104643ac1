/** A store failed or did not answer. A write may or may not have happened, so the request should be retried. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
  /**
   * An error code such as `ENOSPC` or `AccessDenied`. Unlike the cause's message it holds no key or path, so it can be
   * logged.
   */
  readonly code: string;

  constructor(store: string, cause: unknown) {
    const code = errorCode(cause);
    super(`${store} failed with ${code}`, { cause });
    this.code = code;
  }
}

export function errorCode(error: unknown): string {
  const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown };
  return String((typeof code === 'string' && code) || name || 'Error');
}

/** No connection was made, so nothing was sent. With a `cure`, a certificate or the proxy is at fault. */
export class ConnectError extends Error {
  override readonly name = 'ConnectError';

  constructor(
    readonly reason: string,
    readonly code: string,
    readonly cure?: string,
  ) {
    super(cure ? `${reason}; ${cure}` : reason);
  }
}

/** Finds it under the errors that libraries wrap it in. */
export function connectErrorIn(error: unknown): ConnectError | undefined {
  if (error instanceof ConnectError) return error;
  const { cause } = Object(error) as { cause?: unknown };
  return cause ? connectErrorIn(cause) : undefined;
}

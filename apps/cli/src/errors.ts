/** A failure that a person can act on. It is caught once, at the top, and printed without a stack. */
export class CliError extends Error {
  constructor(
    message: string,
    readonly remedy?: string,
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(message);
  }
}

export function usageError(message: string, remedy?: string): CliError {
  return new CliError(message, remedy, 2);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or store error, such as `ENOSPC`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

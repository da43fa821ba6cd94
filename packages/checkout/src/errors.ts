/** A failure that a person can act on. It is caught once, at the top, and printed without a stack. */
export class CliError extends Error {
  constructor(
    message: string,
    readonly remedy?: string,
    readonly exitCode: 1 | 2 | 126 | 127 = 1,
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

/** Whether the state could not be written because of where the process runs, as in a sandbox. */
export function isReadOnly(error: unknown): boolean {
  return ["EROFS", "EACCES", "EPERM"].includes(codeOf(error) ?? "");
}

export function remedyFor(error: unknown): string | undefined {
  if (error instanceof CliError) return error.remedy;
  if (isReadOnly(error)) return "Make it writable, or run this outside the sandbox. Nothing stored was lost.";
  switch (codeOf(error)) {
    case "ENOSPC":
    case "EDQUOT":
    case "EFBIG":
      return "Free some disk space. Nothing stored was lost.";
    case "LOCK_TIMEOUT":
      return "Another Abreast process holds the lock and may be paused. Resume or end it, then try again.";
    case "NEWER_FORMAT":
      return "Upgrade Abreast, then run agents init.";
    default:
      return undefined;
  }
}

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

export function remedyFor(error: unknown): string | undefined {
  if (error instanceof CliError) return error.remedy;
  switch (error instanceof Error && "code" in error && error.code) {
    case "EROFS":
    case "EACCES":
    case "EPERM":
      return "Make it writable, or run this outside the sandbox. Nothing stored was lost.";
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

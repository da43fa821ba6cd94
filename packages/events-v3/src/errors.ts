export type StoreErrorCode = "LOCK_TIMEOUT" | "NEWER_FORMAT" | "NO_LOCKS";

/** A refusal of the store's own. What the file system throws, such as `ENOSPC`, passes through as it is. */
export class StoreError extends Error {
  constructor(
    readonly code: StoreErrorCode,
    message: string,
  ) {
    super(message);
    this.name = "StoreError";
  }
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

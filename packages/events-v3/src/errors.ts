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

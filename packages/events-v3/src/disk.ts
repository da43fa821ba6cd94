/** A kernel lock. It is also freed when its holder dies. */
export interface Lock {
  release(): void;
}

/** Everything the store asks of the file system, so that a test can put a disk that crashes in its place. */
export interface Disk {
  /** The file from `offset` to its end, or `most` bytes of that. Undefined if there is no such file. */
  read(path: string, offset?: number, most?: number): Buffer | undefined;
  /** In bytes. An absent file has none. */
  size(path: string): number;
  exists(path: string): boolean;
  /** The names in a directory, sorted. An absent directory has none. */
  list(directory: string): string[];

  /** Creates the file if it is absent. When this throws, a first part of `data` may have been written. */
  append(path: string, data: Uint8Array): void;
  truncate(path: string, length: number): void;
  rename(from: string, to: string): void;
  /** Removes a file or a tree, if it is there. */
  remove(path: string): void;
  makeDirectory(path: string): void;

  /** Makes a file's content durable, but not its name. A file that has been removed has nothing to flush. */
  flush(path: string): void;
  /** Makes the names in a directory durable. */
  flushDirectory(path: string): void;

  /** Creates the file if it is absent. Tries at least once, and gives undefined if it is still held at `deadline`. */
  lock(path: string, deadline: number): Lock | undefined;
  /** Gives undefined at once if the file is held or absent. */
  lockExisting(path: string): Lock | undefined;
}

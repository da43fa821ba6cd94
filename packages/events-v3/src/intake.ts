import type { Disk, Lock } from "./disk.ts";
import { lockTimeout } from "./files.ts";
import { nextId } from "./ids.ts";
import { NEWLINE, NUL } from "./rows.ts";
import { ensureDirectory } from "./writes.ts";

const EXTENSION = ".json";

/** Another process may lock a new entry for as long as it takes to see that it is empty. */
const NEW_ENTRY_WAIT_MS = 250;

/** So that the entries of one process sort in the order they were made. */
let lastEntryId = "";

/** A spooled file, locked by this process. While its owner lives, nobody else records it. */
export class SpoolEntry {
  readonly path: string;

  private constructor(
    private readonly disk: Disk,
    private readonly directory: string,
    readonly id: string,
    private readonly lock: Lock,
  ) {
    this.path = entryPath(directory, id);
  }

  /** Safe from a kill once this returns, and from a power cut after `keep`. */
  static create(disk: Disk, directory: string, payload: unknown): SpoolEntry {
    const content = Buffer.from(`${JSON.stringify(payload)}\n`);
    ensureDirectory(disk, directory);
    const id = nextId(lastEntryId);
    lastEntryId = id;
    const path = entryPath(directory, id);
    const lock = disk.lock(path, Date.now() + NEW_ENTRY_WAIT_MS);
    if (!lock) throw lockTimeout(path);
    try {
      disk.append(path, content);
    } catch (error) {
      lock.release();
      disk.remove(path);
      throw error;
    }
    return new SpoolEntry(disk, directory, id, lock);
  }

  /** Undefined if someone else has it, or has finished with it. */
  static adopt(disk: Disk, directory: string, id: string): SpoolEntry | undefined {
    const lock = disk.lockExisting(entryPath(directory, id));
    return lock && new SpoolEntry(disk, directory, id, lock);
  }

  keep(): void {
    this.disk.flush(this.path);
    this.disk.flushDirectory(this.directory);
  }

  /** Not flushed: an entry that comes back is found to be recorded. */
  remove(): void {
    this.disk.remove(this.path);
  }

  release(): void {
    this.lock.release();
  }
}

/** Oldest first. */
export function entryIds(disk: Disk, directory: string): string[] {
  const names = disk.list(directory).filter((name) => name.endsWith(EXTENSION));
  return names.map((name) => name.slice(0, -EXTENSION.length));
}

export function countEntries(disk: Disk, directory: string): number {
  return entryIds(disk, directory).filter((id) => isComplete(disk.read(entryPath(directory, id)))).length;
}

export function isComplete(content: Buffer | undefined): content is Buffer {
  return content?.at(-1) === NEWLINE && !content.includes(NUL);
}

function entryPath(directory: string, id: string): string {
  return `${directory}/${id}${EXTENSION}`;
}

import type { Draft } from "./batch.ts";
import type { Files } from "./files.ts";
import { requireKnownFormat } from "./format.ts";
import { laterId, timeOfId } from "./ids.ts";
import { entryIds, isComplete, SpoolEntry } from "./intake.ts";
import type { Publisher } from "./publisher.ts";
import { readSegments } from "./reader.ts";
import { setAside } from "./set-aside.ts";

/** An entry is created a moment before it is locked. One that is unlocked and unfinished for this long is dead. */
const ABANDONED_MS = 60_000;

/** Gives what to publish for a spooled payload, or undefined to leave it for someone else. */
type Recorder<S> = (payload: unknown) => ((draft: Draft<S>) => void) | undefined;

/** A directory of payloads that wait to become events. */
export class Spool<S> {
  constructor(
    private readonly files: Files,
    private readonly publisher: Publisher<S>,
    private readonly directory: string,
  ) {}

  /** Durable when it returns. It writes nothing outside the spool's directory. */
  leave(payload: unknown): void {
    const entry = SpoolEntry.create(this.files.disk, this.directory, payload);
    try {
      entry.keep();
    } finally {
      entry.release();
    }
  }

  /** Records each entry once, oldest first, until the deadline. Gives how many. A bad one is set aside. */
  record(decide: Recorder<S>, { deadline }: { deadline: number }): number {
    const ids = entryIds(this.files.disk, this.directory);
    if (ids.length > 0) requireKnownFormat(this.files);
    let recorded = 0;
    for (const id of ids) {
      if (recorded > 0 && Date.now() > deadline) break;
      const entry = SpoolEntry.adopt(this.files.disk, this.directory, id);
      try {
        if (entry && this.#recordEntry(entry, decide, deadline)) recorded++;
      } finally {
        entry?.release();
      }
    }
    return recorded;
  }

  #recordEntry(entry: SpoolEntry, decide: Recorder<S>, deadline: number): boolean {
    const content = this.files.disk.read(entry.path);
    if (!isComplete(content)) {
      if (Date.now() - timeOfId(entry.id) > ABANDONED_MS) entry.remove();
      return false;
    }

    let publication: ReturnType<Recorder<S>>;
    try {
      publication = decide(JSON.parse(content.toString()));
    } catch (error) {
      // The reason is cut short because a parser may quote its whole input.
      const detail = String(error).slice(0, 200);
      setAside(this.files, [{ kind: "bad_intake", file: entry.path, offset: 0, evidence: content, detail }]);
      entry.remove();
      return false;
    }
    if (!publication) return false;

    const isNew = !this.#flushIfRecorded(entry.id);
    if (isNew) this.publisher.publish(publication, { deadline }, entry.id);
    entry.remove();
    return isNew;
  }

  /** Whether someone recorded the entry and died before removing it. They may not have flushed either. */
  #flushIfRecorded(id: string): boolean {
    const mark = `"intake":${JSON.stringify(id)}`;
    let found = false;
    for (const { bytes, tail } of readSegments(this.files, { after: laterId("", id) })) {
      found ||= bytes.includes(mark) || (tail?.ready.some((row) => row.bytes.includes(mark)) ?? false);
      if (found && tail) this.publisher.flushThrough(tail.walEnd);
    }
    return found;
  }
}

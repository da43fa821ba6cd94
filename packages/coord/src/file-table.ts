import { type EventFile, fileKey, fileOf } from "./files.ts";
import type { FileRef } from "./view.ts";

/** A value for each of any number of files. Most hooks need none of them, so they are parsed when one is first read. */
export class FileTable<Value> {
  /** What has been set or deleted since it was packed. */
  private readonly changed = new Map<string, Value | undefined>();
  private parsed: Map<string, Value> | undefined;
  private hasSearched = false;

  constructor(private readonly json: Buffer = Buffer.from("[]")) {}

  get(file: EventFile): Value | undefined {
    const key = fileKey(file);
    if (this.changed.has(key)) return this.changed.get(key);
    // One search is quicker than parsing, and is all that most hooks make.
    const isAbsent = !this.hasSearched && !this.json.includes(JSON.stringify(key));
    this.hasSearched = true;
    return isAbsent ? undefined : this.stored().get(key);
  }

  set(file: EventFile, value: Value | undefined): void {
    this.changed.set(fileKey(file), value);
  }

  list(): [FileRef, Value][] {
    return this.entries().map(([key, value]) => [fileOf(key), value]);
  }

  /** What the constructor takes. */
  pack(): Buffer {
    return this.changed.size === 0 ? this.json : Buffer.from(JSON.stringify(this.entries()));
  }

  private entries(): [string, Value][] {
    const all = [...new Map([...this.stored(), ...this.changed])];
    return all.filter((entry): entry is [string, Value] => entry[1] !== undefined);
  }

  private stored(): Map<string, Value> {
    this.parsed ??= new Map(JSON.parse(this.json.toString()));
    return this.parsed;
  }
}

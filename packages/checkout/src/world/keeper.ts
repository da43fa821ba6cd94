import { type FileRef, fileKey, type World } from "@abreast/coord";
import type { FileState } from "@abreast/events-v3";
import * as v from "valibot";
import type { Copies } from "../rescue/copies.ts";
import type { Notes } from "./notes.ts";
import type { Tree } from "./tree.ts";
import type { Visit } from "./visit.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

type Port = World["rescue"];

/** Takes the rescue copies that a decision asks for. */
export class Keeper implements Port {
  constructor(
    private readonly tree: Tree,
    private readonly copies: Copies,
    private readonly notes: Notes,
    private readonly visit: Visit,
  ) {}

  keep(file: FileRef, reason: "held" | "found" | "discarded", owner?: string): FileState {
    const { state, content, mode } = this.tree.look(file);
    const { digest } = state;
    if (content && digest) {
      const save = (): void => this.copies.save({ file, reason, owner, mode }, content, digest);
      this.visit.once(`keep ${reason} ${digest} ${fileKey(file)}`, () => this.visit.tryToWrite(save));
    }
    return state;
  }

  keepFound(files: readonly FileRef[]): void {
    if (files.length === 0) return;
    // The note starts afresh each day, which renews the copies before they can expire.
    const key = `found ${files[0]?.worktree} ${Math.floor(Date.now() / DAY_MS)}`;
    const kept = new Set(this.notes.read(key, v.array(v.string())));
    const versions = files.map((file) => `${this.tree.stamp(file)} ${file.path}`);
    const fresh = files.filter((_, at) => !kept.has(versions[at] ?? ""));
    for (const file of fresh) this.keep(file, "found");
    if (fresh.length > 0) this.visit.tryToWrite(() => this.notes.write(key, versions));
  }

  isHeld(file: FileRef, digest: string): boolean {
    return this.copies.find(file, digest)?.reason === "held";
  }

  markLost(file: FileRef, digest: string): boolean {
    this.visit.tryToWrite(() => this.copies.relabel(file, digest, "lost"));
    return this.copies.find(file, digest) !== undefined;
  }
}

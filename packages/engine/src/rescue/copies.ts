import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type FileRef, fileKey } from "@abreast/coord";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { blobId, statOf } from "@abreast/git";
import * as v from "valibot";

export const MOST_BYTES_A_FILE = 10 * 1024 * 1024;
const MOST_COPIES_A_FILE = 12;

/**
 * `held`: as its holder left it. `found`: uncommitted work that is nobody's that we know of. `discarded`: as it was
 * before it was thrown away on purpose. `lost`: as its holder left it, before someone destroyed it. `replaced`: by a restore.
 */
const REASONS = ["held", "found", "discarded", "lost", "replaced"] as const;

function labelSchema() {
  return v.object({
    file: v.object({ worktree: v.string(), path: v.string() }),
    reason: v.picklist(REASONS),
    owner: v.optional(v.string()),
    mode: v.number(),
  });
}

export type Label = v.InferOutput<ReturnType<typeof labelSchema>>;

export interface Copy extends Label {
  digest: string;
  size: number;
  time: number;
  /** Where the copy itself is. */
  location: string;
}

/**
 * Rescue copies: a directory for each file, and in it each version under its git blob id, as it is, so that `cp` can
 * bring it back. A `.json` beside it says what it is, and that label's age is the copy's.
 */
export class Copies {
  constructor(private readonly dir: string) {}

  save(label: Label, content: Uint8Array, digest: string): void {
    const location = this.locationOf(label.file, digest);
    const isNew = !existsSync(location);
    // A copy that is about to be the only one must outlast a power cut. The others can be taken again.
    const flush = label.reason === "discarded" || label.reason === "replaced";
    if (isNew || flush) replaceFile(location, content, { flush });
    // Finding a known version again does not make it nobody's.
    if (label.reason === "found" && (read(location)?.reason ?? "found") !== "found") return;
    replaceFile(`${location}.json`, JSON.stringify(label), { flush });
    if (isNew && readdirSync(dirname(location)).length > 3 * MOST_COPIES_A_FILE) this.thin(label.file);
  }

  relabel(file: FileRef, digest: string, reason: Label["reason"], owner?: string): void {
    const copy = this.find(file, digest);
    if (!copy) return;
    const label: Label = { file, reason, owner: owner ?? copy.owner, mode: copy.mode };
    replaceFile(`${copy.location}.json`, JSON.stringify(label));
  }

  /** Moves all of another's copies here. */
  absorb(other: Copies): void {
    for (const copy of other.all()) {
      const { file, reason, owner, mode, location, digest } = copy;
      this.save({ file, reason, owner, mode }, readFileSync(location), digest);
      remove(copy);
    }
  }

  find(file: FileRef, digest: string): Copy | undefined {
    return read(this.locationOf(file, digest));
  }

  /** Newest first. */
  of(file: FileRef): Copy[] {
    return copiesIn(dirname(this.locationOf(file, "any")));
  }

  /** Newest first. */
  all(): Copy[] {
    const dirs = existsSync(this.dir) ? readdirSync(this.dir) : [];
    return dirs.flatMap((name) => copiesIn(join(this.dir, name))).sort((a, b) => b.time - a.time);
  }

  private locationOf(file: FileRef, digest: string): string {
    return join(this.dir, Bun.hash(fileKey(file)).toString(16), digest);
  }

  /** Routine copies go first, so that a run of edits cannot push out lost work or what a person had written. */
  private thin(file: FileRef): void {
    for (const copies of Map.groupBy(this.of(file), (copy) => isLostWork(copy) || copy.reason).values()) {
      for (const copy of copies.slice(MOST_COPIES_A_FILE / 2)) remove(copy);
    }
  }
}

export function isLostWork({ reason }: Label): boolean {
  return reason === "lost" || reason === "discarded";
}

/** Undefined for a copy that a power cut has torn. */
export function contentOfCopy({ location, digest }: Copy): Buffer | undefined {
  const content = readFileSync(location);
  return blobId(content) === digest ? content : undefined;
}

export function remove({ location }: Copy): void {
  for (const path of [`${location}.json`, location]) rmSync(path, { force: true });
}

function copiesIn(dir: string): Copy[] {
  const digests = statOf(dir)?.isDirectory() ? readdirSync(dir).filter((name) => !name.includes(".")) : [];
  return digests.flatMap((digest) => read(join(dir, digest)) ?? []).sort((a, b) => b.time - a.time);
}

function read(location: string): Copy | undefined {
  const [content, label] = [statOf(location), statOf(`${location}.json`)];
  if (!content || !label) return undefined;
  const parsed = v.safeParse(
    v.pipe(v.string(), v.parseJson(), labelSchema()),
    readFileSync(`${location}.json`, "utf8"),
  );
  const digest = location.slice(location.lastIndexOf("/") + 1);
  return parsed.success ? { ...parsed.output, digest, size: content.size, time: label.mtimeMs, location } : undefined;
}

export function copiesOf(checkout: Checkout): Copies {
  return new Copies(join(checkout.stateDir, "rescue"));
}

import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type FileRef, fileKey, type Removal, recordId } from "@abreast/coord";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { statOf } from "@abreast/git";

const MOST_AGE_MS = 14 * 24 * 60 * 60 * 1000;
/** For each file: of losses and discards, and again of the rest, so that routine ones cannot push those out. */
const MOST_OF_A_KIND = 6;

/** `order` counts up within a file, since the clock may go back. */
interface Stored {
  name: string;
  order: number;
  reason: string;
  id: string;
}

/** Removals: a directory for each file, and in it `ORDER.REASON.ID`, which holds its own hash and then its JSON. */
export class Removals {
  private readonly dir: string;

  constructor({ stateDir }: Checkout) {
    this.dir = join(stateDir, "removals");
  }

  /** Newest first. */
  of(file: FileRef): Removal[] {
    return this.readAll(this.dirOf(file));
  }

  /** The losses and discards that have not been undone. */
  open(): Removal[] {
    return this.dirs().flatMap((dir) =>
      storedIn(dir)
        .filter(isOpen)
        .flatMap(({ name }) => read(join(dir, name)) ?? []),
    );
  }

  /** The files from which changes have left by another way than a commit. */
  files(): FileRef[] {
    return this.dirs().flatMap((dir) => {
      const removals = storedIn(dir)
        .values()
        .filter(({ reason }) => reason !== "committed");
      return removals.map(({ name }) => read(join(dir, name))?.file).find(Boolean) ?? [];
    });
  }

  /** One that has been undone keeps its place in the order. */
  keep(removal: Removal): void {
    const dir = this.dirOf(removal.file);
    const stored = storedIn(dir);
    const earlier = stored.find(({ id }) => id === removal.id);
    const order = earlier && removal.reason === "undone" ? earlier.order : (stored[0]?.order ?? 0) + 1;
    const json = JSON.stringify(removal);
    const name = `${order}.${removal.reason}.${removal.id}`;
    replaceFile(join(dir, name), `${recordId(json)}\n${json}`, { flush: removal.reason === "discarded" });
    const alike = stored.filter((other) => other !== earlier && isOpen(other) === isOpen(removal));
    for (const old of [...(earlier ? [earlier] : []), ...alike.slice(MOST_OF_A_KIND - 1)])
      if (old.name !== name) rmSync(join(dir, old.name), { force: true });
  }

  expire(now: number): void {
    for (const dir of this.dirs()) {
      const paths = readdirSync(dir).map((name) => join(dir, name));
      const old = paths.filter((path) => now - (statOf(path)?.mtimeMs ?? now) > MOST_AGE_MS);
      for (const path of old) rmSync(path, { force: true });
      if (old.length > 0 && readdirSync(dir).length === 0) rmdirSync(dir);
    }
  }

  private readAll(dir: string): Removal[] {
    return storedIn(dir).flatMap(({ name }) => read(join(dir, name)) ?? []);
  }

  private dirs(): string[] {
    return namesIn(this.dir)
      .map((name) => join(this.dir, name))
      .filter((dir) => statOf(dir)?.isDirectory());
  }

  private dirOf(file: FileRef): string {
    return join(this.dir, Bun.hash(fileKey(file)).toString(16));
  }
}

function isOpen({ reason }: { reason: string }): boolean {
  return reason === "lost" || reason === "discarded";
}

function storedIn(dir: string): Stored[] {
  return namesIn(dir)
    .flatMap((name) => {
      const [, order, reason = "", id = ""] = /^(\d+)\.(\w+)\.(\w+)$/.exec(name) ?? [];
      return order ? { name, order: Number(order), reason, id } : [];
    })
    .sort((a, b) => b.order - a.order);
}

function namesIn(dir: string): string[] {
  return statOf(dir)?.isDirectory() ? readdirSync(dir) : [];
}

/** Undefined for one that a power cut has torn. */
function read(path: string): Removal | undefined {
  const [hash, json] = statOf(path) ? readFileSync(path, "utf8").split("\n") : [];
  return json && recordId(json) === hash ? JSON.parse(json) : undefined;
}

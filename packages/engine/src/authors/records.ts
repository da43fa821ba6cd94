import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type AuthorRecord, recordId, type View } from "@abreast/coord";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { statOf } from "@abreast/git";

/** A reader may have loaded the view a moment ago, and a writer may not have appended its event yet. */
const GRACE_MS = 60_000;

/** The records of who wrote which line. Each is named by the hash of its content, and claim events give that name. */
export class AuthorRecords {
  private readonly dir: string;

  constructor({ stateDir }: Checkout) {
    this.dir = join(stateDir, "authors");
  }

  /** Undefined when it is missing or damaged. */
  read(id: string): AuthorRecord | undefined {
    const path = join(this.dir, id);
    const json = statOf(path)?.isFile() ? readFileSync(path, "utf8") : undefined;
    return json && recordId(json) === id ? JSON.parse(json) : undefined;
  }

  write(id: string, json: string): void {
    replaceFile(join(this.dir, id), json);
  }

  /** Drops those that no claim names any longer. */
  expire(view: View, now: number): void {
    const current = new Set(view.claims.list().map(({ claim }) => claim.record));
    for (const id of existsSync(this.dir) ? readdirSync(this.dir) : []) {
      const path = join(this.dir, id);
      if (!current.has(id) && now - (statOf(path)?.mtimeMs ?? now) > GRACE_MS) rmSync(path, { force: true });
    }
  }
}

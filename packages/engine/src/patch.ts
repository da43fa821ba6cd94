import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Checkout, EntryChange, Selection } from "@abreast/git";
import { Repository } from "@abreast/git";

/** Git's diff from one selection on HEAD to another, with those of its options. The repository is not written to. */
export function patchBetween(checkout: Checkout, from: Selection, to: Selection, options: readonly string[]): Buffer {
  const { root } = checkout.worktree;
  return withScratchObjects(checkout, () => {
    const [before, after] = [
      new Repository(root).objects.storeFiles(from.head, from.files),
      new Repository(root).objects.storeFiles(to.head, to.files),
    ];
    // Each tree has only the files that differ, so its cost does not grow with the repository.
    const unchanged = new Map([...before, ...after].map(({ path, before: entry }) => [path, { path, after: entry }]));
    const trees = [before, after].map((changes) => {
      const entries = new Map<string, EntryChange>([
        ...unchanged,
        ...changes.map((change) => [change.path, change] as const),
      ]);
      return new Repository(root).objects.writeTree(
        undefined,
        [...entries.values()].filter((entry) => entry.after),
      );
    });
    return new Repository(root).require(["diff-tree", "-r", "--find-renames", ...options, ...trees]).bytes;
  });
}

/** Meanwhile every git of this process reads the repository's objects, and writes new ones elsewhere. */
function withScratchObjects<R>({ commonDir }: Checkout, work: () => R): R {
  const scratch = mkdtempSync(join(tmpdir(), "abreast-objects-"));
  const steering = {
    GIT_OBJECT_DIRECTORY: scratch,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(commonDir, "objects")),
  };
  Object.assign(process.env, steering);
  try {
    return work();
  } finally {
    for (const name of Object.keys(steering)) delete process.env[name];
    rmSync(scratch, { recursive: true, force: true });
  }
}

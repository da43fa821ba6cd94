import { authorsOf, baseOf, currentOf, rebase, select, type Version, type Weave } from "@abreast/changes";
import type { Rewrite } from "@abreast/coord";
import { nameIn } from "@abreast/coord";
import { type EntryChange, fileMode, Repository } from "@abreast/git";
import type { Access } from "./access/access.ts";
import { versionOf } from "./access/working-files.ts";

/** Takes discarded changes out of the index too. What others have staged in the same files stays staged. */
export function unstage(access: Access, rewrites: readonly Rewrite[]): void {
  const { name, root } = access.checkout.worktree;
  const { staged } = new Repository(root).index.changesFrom(access.headOf({ worktree: name }) || undefined);
  const changes = rewrites.flatMap(({ file: { path }, weave, replaced }): EntryChange[] => {
    const change = staged.get(path);
    if (!change || !replaced) return [];
    const mode = fileMode(change.after);
    const inIndex =
      change.after && mode && versionOf(new Repository(root).objects.checkedOut(path, change.after), mode).version;
    const version = without(inIndex, replaced.weave, weave);
    // What is not plain lines goes back to HEAD's, which loses nothing: the working file has the rest.
    if (!version || nameIn(version) !== undefined || Bun.deepEquals(version, baseOf(weave)))
      return [{ path, after: change.before }];
    return [
      {
        path,
        after: new Repository(root).objects.storeFile(
          { path, mode: version.mode, content: Buffer.from(version.text, "latin1") },
          change.before,
        ),
      },
    ];
  });
  new Repository(root).index.set(changes);
}

/** The staged version, less what left in the step from `before` to `after`. Where that is unclear, it is HEAD's. */
function without(inIndex: Version | undefined, before: Weave, after: Weave): Version | undefined {
  if (Bun.deepEquals(inIndex, currentOf(before))) return currentOf(after);
  const { weave: staged } = rebase(before, { base: baseOf(before), working: inIndex, author: "index" });
  const left = authorsOf(after);
  const selected = select(
    staged,
    authorsOf(staged).filter((author) => left.includes(author)),
  );
  return "version" in selected ? selected.version : baseOf(after);
}

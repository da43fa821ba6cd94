import { dirname } from "node:path";
import type { FileRef } from "@abreast/coord";
import { type Checkout, nearestCheckout, spellingIn, statOf } from "@abreast/git";

/** Where a real path lies in the checkout. Undefined outside it, and in git's own directories. */
export function fileAt(checkout: Checkout, path: string): FileRef | undefined {
  const around = nearestCheckout(
    statOf(path)?.isDirectory() ? path : dirname(path),
    ({ commonDir }) => commonDir === checkout.commonDir,
  );
  if (!around) return undefined;
  const { root } = around.worktree;
  const inside = spellingIn(root).of(path.slice(root.length + 1));
  return inside.split("/").includes(".git") ? undefined : { worktree: around.worktree.name, path: inside };
}

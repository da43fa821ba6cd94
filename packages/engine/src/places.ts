import { dirname } from "node:path";
import type { FileRef } from "@abreast/coord";
import { type Checkout, nearestCheckout, statOf } from "@abreast/git";

/** Where a real path lies in the checkout. Undefined outside it, and in git's own directories. */
export function fileAt(checkout: Checkout, path: string): FileRef | undefined {
  const around = nearestCheckout(
    statOf(path)?.isDirectory() ? path : dirname(path),
    ({ commonDir }) => commonDir === checkout.commonDir,
  );
  if (!around) return undefined;
  const inside = path.slice(around.worktree.root.length + 1);
  return inside.split("/").includes(".git") ? undefined : { worktree: around.worktree.name, path: inside };
}

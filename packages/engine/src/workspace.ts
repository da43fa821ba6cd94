import { existsSync } from "node:fs";
import { join } from "node:path";
import { projection, type Settings, type View } from "@abreast/coord";
import { Store } from "@abreast/events-v3";
import { type Checkout, findCheckout, nearestCheckout, PRIVATE_TREE_MARK, Repository } from "@abreast/git";
import { Declined } from "./problems.ts";
import { loadSettings } from "./settings.ts";

/** An initialised checkout, ready to be read and written. */
export interface Workspace {
  checkout: Checkout;
  settings: Settings;
  store: Store<View>;
  repository: Repository;
  /** Hears of what went wrong on the side, and did not stop the work. */
  warn(text: string): void;
}

/** Why there is no workspace: the checkout, or a file that people edit, is not as it has to be. */
export type SetupProblem =
  | { why: "no_checkout" }
  | { why: "private_tree" }
  | { why: "not_set_up" }
  | { why: "unreadable_file"; path: string; cause: string }
  | { why: "file_not_utf8"; path: string }
  | { why: "bad_json"; path: string; line: number; cause: string }
  /** Each fault names its setting. */
  | { why: "bad_settings"; path: string; faults: string[] }
  | { why: "bad_variable"; name: string; value: string; choices: readonly string[] };

export function workspaceAt(checkout: Checkout, warn: Workspace["warn"]): Workspace {
  const repository = new Repository(checkout.worktree.root);
  return { checkout, settings: loadSettings(checkout), store: openStore(checkout), repository, warn };
}

/** The initialised checkout around the working directory. */
export function requireCheckout(): Checkout {
  const checkout = findCheckout(process.cwd());
  if (checkout) return checkout;
  const nearest = nearestCheckout(process.cwd(), () => true);
  if (!nearest) throw new Declined({ why: "no_checkout" });
  throw new Declined({ why: existsSync(join(nearest.commonDir, PRIVATE_TREE_MARK)) ? "private_tree" : "not_set_up" });
}

export function openStore(checkout: Checkout, onCacheFailure?: (error: unknown) => void): Store<View> {
  return new Store(checkout.stateDir, projection, { onCacheFailure });
}

/** The session that runs a command. */
export interface Caller {
  id: string;
  client: string;
  /** No hook has reported it yet. */
  isNew?: true;
}

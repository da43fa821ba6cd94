import { existsSync } from "node:fs";
import { join } from "node:path";
import { projection, type Settings, type View } from "@abreast/coord";
import { Store } from "@abreast/events-v3";
import { type Checkout, findCheckout, nearestCheckout, PRIVATE_TREE_MARK, Repository } from "@abreast/git";
import { CliError } from "./errors.ts";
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

export function workspaceAt(checkout: Checkout, warn: Workspace["warn"]): Workspace {
  const repository = new Repository(checkout.worktree.root);
  return { checkout, settings: loadSettings(checkout), store: openStore(checkout), repository, warn };
}

/** The initialised checkout around the working directory. */
export function requireCheckout(): Checkout {
  const checkout = findCheckout(process.cwd());
  if (checkout) return checkout;
  const nearest = nearestCheckout(process.cwd(), () => true);
  if (!nearest) throw new CliError("This is not a git checkout.", "Change to one, and run agents init there.");
  throw existsSync(join(nearest.commonDir, PRIVATE_TREE_MARK))
    ? new CliError("This is a private tree, which has no sessions.", "Use agents in the checkout itself.")
    : new CliError("Abreast is not set up in this checkout.", "Run agents init.");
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

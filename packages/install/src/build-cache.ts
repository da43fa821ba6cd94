import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";

// Every `agents` command loads this file first, so it imports nothing of ours.

export const PACKAGE_ROOT = resolve(import.meta.dir, "../../..");

/** What `init` has compiled from this copy of the package. Any of it may be deleted, and it goes with the package. */
export const BUILD_CACHE = `${PACKAGE_ROOT}/node_modules/.cache/abreast`;

/** Agents run `status` in every turn, and from source most of its time goes on loading modules. So `init` bundles it. */
export const BUNDLE_DIR = `${BUILD_CACHE}/status`;

/** Changes with Bun's version, and with any of the files. They are given from the package's root. */
export function fingerprint(sources: string[]): string {
  let text = Bun.revision;
  for (const source of sources) {
    const stats = statSync(`${PACKAGE_ROOT}/${source}`, { throwIfNoEntry: false });
    text += ` ${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
  }
  return Bun.hash(text).toString(36);
}

/** The bundle, if there is one of these very sources. */
export function statusBundle(): { main(argv: string[]): Promise<void> } | undefined {
  if (!existsSync(`${BUNDLE_DIR}.sources`)) return undefined;
  const sources = readFileSync(`${BUNDLE_DIR}.sources`, "utf8").split("\n");
  const bundle = `${BUNDLE_DIR}/${fingerprint(sources)}/status-entry.js`;
  return existsSync(bundle) ? require(bundle) : undefined;
}

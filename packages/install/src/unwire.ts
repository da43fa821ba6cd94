import { existsSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { removePrivateTrees } from "@abreast/git";
import { type Adapter, adapters } from "@abreast/hooks";
import { usageError } from "@abreast/render";
import { clientsNamed } from "./clients.ts";
import { excludeFiles, removeExclusions } from "./exclude.ts";
import { removeGitHook } from "./git-hook.ts";
import { applyOperations, removeEmptyFolders, targetOf } from "./operations.ts";
import { unwirePlugin } from "./plugin-file.ts";
import { holdsCommand, readRecord, saveRecord, type WiringRecord } from "./record.ts";
import { unwireSettings } from "./settings-file.ts";
import { filesToWire, fromRecord, locateSite, recorded, type Site, shown } from "./site.ts";
import type { WiringPlan } from "./wire.ts";

/** Paths are as a person is shown them. */
interface Unwired {
  files: { path: string; removed: boolean }[];
  /** The titles of the clients that were not named. */
  stillWired: string[];
  /** Where the state is, or was until the purge. Undefined if there was none. */
  stateDir: string | undefined;
}

/** Takes the wiring out of the checkout around `cwd`: that of the clients named, or else all of it. */
export function unwire(cwd: string, options: { clients: string[]; purge: boolean }): Unwired {
  const clients = options.clients.length > 0 ? clientsNamed(options.clients) : adapters;
  const site = locateSite(cwd);
  const { operations, record } = planUnwiring(site, clients);
  const stillWired = record.clients.map(({ title }) => title);
  if (options.purge && stillWired.length > 0) {
    const problem = `--purge would delete the state from under ${stillWired.join(", ")}.`;
    throw usageError(problem, "Name no client, or drop --purge.");
  }

  applyOperations(operations);
  removeOwnFolders(site, record);
  if (stillWired.length === 0) removePrivateTrees(site.checkout);
  const files = operations.map(({ kind, path }) => ({ path: shown(site, path), removed: kind === "remove" }));
  const { stateDir } = site.checkout;
  if (!existsSync(stateDir)) return { files, stillWired, stateDir: undefined };
  const created = record.created.filter((path) => existsSync(fromRecord(site, path)));
  if (options.purge) rmSync(stateDir, { recursive: true });
  else saveRecord(site.checkout, { ...record, created });
  return { files, stillWired, stateDir: shown(site, stateDir) };
}

/** A client that stays wired may need its folder in a linked worktree, empty as it is. */
function removeOwnFolders(site: Site, { clients, created }: WiringRecord): void {
  const needed = clients.flatMap(({ files }) => files.map((file) => basename(dirname(file))));
  removeEmptyFolders(created.filter((path) => !needed.includes(basename(path))).map((path) => fromRecord(site, path)));
}

/** Reads and checks everything, and writes nothing. The git hook goes with the last client. */
function planUnwiring(site: Site, clients: readonly Adapter[]): WiringPlan {
  const record = readRecord(site.checkout);
  const weCreated = (path: string): boolean => record.created.includes(recorded(site, targetOf(path)));
  const operations: WiringPlan["operations"] = [];

  const roots = new Set<string>();
  for (const adapter of clients) {
    const { wiring } = adapter;
    const wired = record.clients.find((client) => client.name === adapter.name)?.files ?? [];
    // A teammate's commit can have wired a file that the record does not know.
    for (const file of new Set([...wired.map((path) => fromRecord(site, path)), ...filesToWire(site, adapter)])) {
      const original = record.originals[recorded(site, file)];
      if ("plugin" in wiring) operations.push(...unwirePlugin(file));
      else if (original || holdsCommand(file)) operations.push(...unwireSettings(file, wiring, original));
      delete record.originals[recorded(site, file)];
      roots.add(file.slice(0, -`/${wiring.file}`.length));
    }
  }
  const files = clients.map(({ wiring }) => wiring.file);
  for (const exclude of excludeFiles([...roots]))
    operations.push(...removeExclusions(exclude, files, weCreated(exclude)));

  record.clients = record.clients.filter(({ name }) => !clients.some((adapter) => adapter.name === name));
  if (record.clients.length === 0) {
    for (const [path, how] of Object.entries(record.gitHooks)) {
      const hook = fromRecord(site, path);
      if (how === "added") operations.push(...removeGitHook(hook, weCreated(hook)));
    }
    record.gitHooks = {};
  }
  return { operations, record };
}

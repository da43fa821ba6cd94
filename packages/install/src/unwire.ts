import type { Adapter } from "@abreast/hooks";
import { targetOf } from "./changes.ts";
import { excludeFiles, removeExclusions } from "./exclude.ts";
import { removeGitHook } from "./git-hook.ts";
import { holdsCommand, readRecord } from "./record.ts";
import { unwireSettings } from "./settings-file.ts";
import { filesToWire, fromRecord, recorded, type Site } from "./site.ts";
import type { Plan } from "./wire.ts";

/** Reads and checks everything, and writes nothing. The git hook goes with the last client. */
export function planUnwiring(site: Site, clients: readonly Adapter[]): Plan {
  const record = readRecord(site.checkout);
  const weCreated = (path: string): boolean => record.created.includes(recorded(site, targetOf(path)));
  const changes: Plan["changes"] = [];

  const roots = new Set<string>();
  for (const adapter of clients) {
    const { file: name } = adapter.wiring;
    const wired = record.clients.find((client) => client.name === adapter.name)?.files ?? [];
    // A teammate's commit can have wired a file that the record does not know.
    for (const file of new Set([...wired.map((path) => fromRecord(site, path)), ...filesToWire(site, adapter)])) {
      const original = record.originals[recorded(site, file)];
      if (original || holdsCommand(file)) changes.push(...unwireSettings(file, adapter, original));
      delete record.originals[recorded(site, file)];
      roots.add(file.slice(0, -`/${name}`.length));
    }
  }
  const files = clients.map(({ wiring }) => wiring.file);
  for (const exclude of excludeFiles([...roots])) changes.push(...removeExclusions(exclude, files, weCreated(exclude)));

  record.clients = record.clients.filter(({ name }) => !clients.some((adapter) => adapter.name === name));
  if (record.clients.length === 0) {
    for (const [path, how] of Object.entries(record.gitHooks)) {
      const hook = fromRecord(site, path);
      if (how === "added") changes.push(...removeGitHook(hook, weCreated(hook)));
    }
    record.gitHooks = {};
  }
  return { changes, record };
}

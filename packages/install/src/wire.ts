import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "@abreast/hooks";
import { type Change, createdBy } from "./changes.ts";
import { hookBinary } from "./command.ts";
import { addExclusions, excludeFiles } from "./exclude.ts";
import { addGitHook, gitHookPath } from "./git-hook.ts";
import { readRecord, type WiringRecord } from "./record.ts";
import { wireSettings } from "./settings-file.ts";
import { folderToMake, fromRecord, recorded, rootsToWire, type Site } from "./site.ts";

/** The changes to make, and the record once they are made. */
export interface Plan {
  changes: Change[];
  record: WiringRecord;
}

/** Reads and checks everything, and writes nothing. */
export function planWiring(site: Site, clients: readonly Adapter[], options: { cli: string; gitHook: boolean }): Plan {
  const record = { ...readRecord(site.checkout), cli: options.cli, hookBinary: hookBinary() };
  const changes = clients.flatMap((adapter) => wireClient(site, adapter, record));

  const personal = clients.filter(({ wiring }) => !wiring.committed);
  const personalFiles = personal.map(({ wiring }) => wiring.file);
  for (const exclude of excludeFiles(personal.flatMap((adapter) => rootsToWire(site, adapter)))) {
    changes.push(...addExclusions(exclude, personalFiles));
  }
  if (options.gitHook) {
    const path = gitHookPath(site.local);
    const additions = addGitHook(path);
    changes.push(...additions);
    if (additions.length > 0) record.gitHooks[recorded(site, path)] = "added";
    else record.gitHooks[recorded(site, path)] ??= "found";
  }
  record.created = distinct([...record.created, ...createdBy(changes).map((path) => recorded(site, path))]);
  return { changes, record };
}

function wireClient(site: Site, adapter: Adapter, record: WiringRecord): Change[] {
  const { name, title, wiring } = adapter;
  const files: string[] = [];
  const changes = rootsToWire(site, adapter).flatMap((root) => {
    const file = recorded(site, join(root, wiring.file));
    const { changes, original } = wireSettings(root, adapter, record.cli, record.originals[file]);
    files.push(file);
    record.originals[file] = original;
    return changes;
  });

  const earlier = record.clients.find((client) => client.name === name);
  const elsewhere = earlier?.files.filter((file) => existsSync(fromRecord(site, file))) ?? [];
  const client = { name, title, files: distinct([...files, ...elsewhere]) };
  record.clients = earlier
    ? record.clients.map((each) => (each === earlier ? client : each))
    : [...record.clients, client];

  const folder = folderToMake(site, adapter);
  return folder ? [...changes, { kind: "folder", path: folder }] : changes;
}

function distinct(items: readonly string[]): string[] {
  return [...new Set(items)];
}

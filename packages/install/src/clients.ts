import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Adapter, adapters } from "@abreast/hooks";
import { usageError } from "@abreast/render";
import { readRecord } from "./record.ts";
import type { Site } from "./site.ts";

export const CLIENT_NAMES = adapters.map(({ name }) => name).join(", ");

export function clientsNamed(names: readonly string[]): Adapter[] {
  const unknown = names.find((name) => !adapters.some((adapter) => adapter.name === name));
  if (unknown !== undefined) throw usageError(`Unknown client "${unknown}".`, `The clients are ${CLIENT_NAMES}.`);
  return adapters.filter(({ name }) => names.includes(name));
}

/** Those that left a sign in the checkout or the home, are on PATH, or were wired here before. */
export function clientsFound({ checkout, local }: Site): Adapter[] {
  const wired = readRecord(checkout).clients.map(({ name }) => name);
  const anyIn = (dir: string, paths: string[]): boolean => paths.some((path) => existsSync(join(dir, path)));
  return adapters.filter(
    ({ name, wiring: { signs } }) =>
      wired.includes(name) ||
      anyIn(local.worktree.root, signs.inCheckout) ||
      anyIn(homedir(), signs.inHome) ||
      signs.programs.some((program) => Bun.which(program)),
  );
}

import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../../package.json";
import { compileHook, ownVersion } from "./builds/compile.ts";
import { hookBinary } from "./command.ts";

const ANSWER_TIMEOUT_MS = 20_000;

/** How the installed hook stands to the one that this package would compile. */
export type Standing = { is: "missing" | "broken" } | { is: "current" | "newer" | "outdated"; version: string };

export function binaryStanding(binary: string): Standing {
  if (!existsSync(binary)) return { is: "missing" };
  const version = versionOf(binary);
  if (version === undefined) return { is: "broken" };
  if (version === ownVersion()) return { is: "current", version };
  return { is: Bun.semver.order(version, manifest.version) > 0 ? "newer" : "outdated", version };
}

/** Compiles the hook unless this version or a newer one is in place, and returns how things stood before. */
export function installBinary(): Standing {
  const binary = hookBinary();
  const standing = binaryStanding(binary);
  if (standing.is === "current" || standing.is === "newer") return standing;
  // One name will do under the install lock, and it clears away what a killed compile left.
  const workshop = join(dirname(binary), "build");
  mkdirSync(workshop, { recursive: true });
  try {
    // Hooks that are running keep the old file, and the next one finds the new file whole.
    renameSync(compile(workshop), binary);
  } finally {
    rmSync(workshop, { recursive: true, force: true });
  }
  return standing;
}

function compile(workshop: string): string {
  const output = join(workshop, "agent-hook");
  compileHook(output, () => versionOf(output) === ownVersion());
  const descriptor = openSync(output, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
  return output;
}

/** Asking the binary itself also finds out whether it runs. */
function versionOf(binary: string): string | undefined {
  const ask = ["/bin/sh", "-c", 'exec "$0" --version', binary];
  const { stdout } = Bun.spawnSync(ask, { env: {}, timeout: ANSWER_TIMEOUT_MS });
  return /^abreast (\d+\.\d+\.\d+\S*)\n$/.exec(stdout.toString())?.[1];
}

import { realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Checkout } from "@abreast/git";

export const PLAIN_CLI = "agents";
/** Without the flag, bunx would fetch the npm package called `agents`, which is someone else's. */
export const BUNX_CLI = "bunx --no-install agents";

export const HOW_TO_INSTALL =
  "Install Abreast with bun add -g and put Bun's bin directory on PATH, or add it to this project with bun add. " +
  "Then run agents init again.";

const LOCAL_BIN = "node_modules/.bin";

/** The command by which an agent's shell reaches our CLI in this checkout, if there is one. */
export function findCli(checkout: Checkout): string | undefined {
  // A package runner adds directories for the one command that it runs. An agent's shell will not have them.
  const lasting = (process.env.PATH ?? "").split(delimiter).filter((dir) => !dir.endsWith(LOCAL_BIN));
  if (isOurs(which("agents", lasting))) return PLAIN_CLI;
  const local = ancestorsOf(checkout.worktree.root).map((dir) => join(dir, LOCAL_BIN));
  return which("bunx", lasting) && isOurs(which("agents", local)) ? BUNX_CLI : undefined;
}

function which(program: string, dirs: string[]): string | null {
  return Bun.which(program, { PATH: dirs.join(delimiter) });
}

function isOurs(executable: string | null): boolean {
  const file = executable && realpathSync(executable);
  return file === process.execPath || file?.endsWith("apps/cli/bin/agents.ts") === true;
}

function ancestorsOf(dir: string): string[] {
  return dir === dirname(dir) ? [dir] : [dir, ...ancestorsOf(dirname(dir))];
}

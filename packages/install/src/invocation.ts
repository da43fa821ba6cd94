import { realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Checkout } from "@abreast/git";
import { version } from "../../../package.json";

export const PLAIN_CLI = "agents";
/** Without the flag, bunx would fetch the npm package called `agents`, which is someone else's. */
export const BUNX_CLI = "bunx --no-install agents";
/** The installed hook under its other name. It needs nothing on PATH. */
export const HOME_CLI = "~/.local/share/abreast/agents";

export const HOW_TO_INSTALL =
  "Install Abreast with npm install -g or bun add -g, and put that program's bin directory on PATH, " +
  "or add it to this project with bun add. Then run agents init again.";

const LOCAL_BIN = "node_modules/.bin";
const PROFILE_TIMEOUT_MS = 10_000;

/** The command by which an agent's shell reaches our CLI in this checkout, if there is one. */
export function findCli(checkout: Checkout): string | undefined {
  // A package runner adds directories for the one command that it runs. An agent's shell will not have them.
  const lasting = (process.env.PATH ?? "").split(delimiter).filter((dir) => !dir.endsWith(LOCAL_BIN));
  if (isOurs(which("agents", lasting))) return PLAIN_CLI;
  const local = ancestorsOf(checkout.worktree.root).map((dir) => join(dir, LOCAL_BIN));
  return which("bunx", lasting) && isOurs(which("agents", local)) ? BUNX_CLI : undefined;
}

/** A login shell may set PATH afresh, as Debian's does, and then does not find `agents`. */
export function runsInLoginShell(cli: string, cwd: string): boolean {
  const shell = ["/bin/sh", "-c", 'exec "$0" -lc "$1"', process.env.SHELL || "sh", `${cli} --version`];
  return Bun.spawnSync(shell, { cwd, timeout: PROFILE_TIMEOUT_MS }).stdout.includes(version);
}

function which(program: string, dirs: string[]): string | null {
  return Bun.which(program, { PATH: dirs.join(delimiter) });
}

/** The package's launcher, or a standalone executable, of which the installed hook is a copy. */
function isOurs(executable: string | null): boolean {
  if (executable === null) return false;
  if (/apps\/cli\/bin\/agents(\.ts)?$/.test(realpathSync(executable))) return true;
  return process.env.ABREAST_BUILD !== undefined && statSync(executable).size === statSync(process.execPath).size;
}

function ancestorsOf(dir: string): string[] {
  return dir === dirname(dir) ? [dir] : [dir, ...ancestorsOf(dirname(dir))];
}

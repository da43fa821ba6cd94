import { join } from "node:path";
import { isatty } from "node:tty";
import { codeOf } from "@abreast/events-v3";
import type { GitProblem } from "../problems.ts";
import { makeParents } from "./paths.ts";
import type { PrivateTree } from "./tree.ts";

const FORWARDED = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;
/** A terminal sends these to the command too, and many programs take a second Ctrl-C to mean "skip the clean-up". */
const FROM_KEYBOARD = ["SIGINT", "SIGQUIT"];

export interface CommandExit {
  /** As a shell gives it. */
  exitCode: number;
  notStarted?: GitProblem;
}

/** Runs a command in a folder of the tree, with this process's input, output and signals. */
export async function runInTree(tree: PrivateTree, folder: string, command: string[]): Promise<CommandExit> {
  // The folder may be new, and not part of this selection.
  makeParents(tree.root, join(folder, "any"));
  let child: Bun.Subprocess | undefined;
  const forward = (signal: NodeJS.Signals): void => {
    if (!FROM_KEYBOARD.includes(signal) || !isatty(0)) child?.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  try {
    child = start(command, join(tree.root, folder), tree.env);
    const forget = tree.keepFor(child.pid);
    return { exitCode: await child.exited.finally(forget) };
  } catch (error) {
    const [program = ""] = command;
    if (child) throw error;
    if (codeOf(error) === "EACCES") return { exitCode: 126, notStarted: { why: "not_executable", program } };
    if (codeOf(error) === "ENOENT") return { exitCode: 127, notStarted: { why: "command_not_found", program } };
    throw error;
  } finally {
    for (const signal of FORWARDED) process.off(signal, forward);
  }
}

function start(command: string[], cwd: string, env: PrivateTree["env"]): Bun.Subprocess {
  try {
    return Bun.spawn(command, { cwd, env: { ...env, PWD: cwd }, stdio: ["inherit", "inherit", "inherit"] });
  } catch (error) {
    // A shell takes a file with no `#!` line for a script of its own.
    if (codeOf(error) === "ENOEXEC") return start(["/bin/sh", "-c", 'exec "$@"', "sh", ...command], cwd, env);
    throw error;
  }
}

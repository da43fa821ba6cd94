import { needsMigration } from "@abreast/engine";
import { codeOf } from "@abreast/events-v3";
import { findCheckout } from "@abreast/git";
import { isInstalledHook } from "@abreast/install";
import { version } from "../../../../package.json";
import { explain } from "../output/explain.ts";
import { log, print } from "../output/print.ts";
import { type CommandGroups, overview, usage } from "./help.ts";
import { parseInvocation } from "./parse.ts";

/** Runs one command line. Every failure ends here, as a message and an exit code. */
export async function dispatch(groups: CommandGroups, argv: string[]): Promise<void> {
  try {
    if (argv[0] === "--version" || argv[0] === "-v") return print(version);
    const agents = { subCommands: Object.fromEntries(Object.values(groups).flatMap((group) => Object.entries(group))) };
    const { command, words, context } = await parseInvocation(agents, argv);
    if (!context) return print(await (command === agents ? overview(groups) : usage(command, words)));
    await upgradeBefore(argv);
    await command.run?.(context);
  } catch (error) {
    reportFailure(error);
  }
}

/** The first command of a new release replaces the installed hook, unless it is one that must write nothing. */
async function upgradeBefore([name, ...args]: string[]): Promise<void> {
  if (isInstalledHook() || name === "init" || name === "deinit" || name === "demo") return;
  const checkout = findCheckout(process.cwd());
  if (!checkout || (name === "status" && args.includes("--line"))) return;
  // `doctor` reports an old hook in place of replacing it, but cannot look at an old state without migrating it.
  if (name === "doctor" && !needsMigration(checkout)) return;
  const { upgradeHook } = await import("@abreast/install/setup");
  upgradeHook(checkout, log);
}

/** A reader that has closed the pipe has seen enough, which is no failure. */
export function reportFailure(error: unknown): void {
  if (codeOf(error) === "EPIPE") return;
  const { text, exitCode = 1 } = explain(error);
  log.error(text);
  process.exitCode = exitCode;
}

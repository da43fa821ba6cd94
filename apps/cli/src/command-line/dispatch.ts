import { codeOf } from "@abreast/events-v3";
import { version } from "../../../../package.json";
import { explain } from "../output/explain.ts";
import { log, print } from "../output/print.ts";
import { type CommandGroups, overview, usage } from "./help.ts";
import { parseInvocation } from "./parse.ts";

/** Runs one command line. Every failure ends here, as a message and an exit code. */
export async function dispatch(groups: CommandGroups, argv: string[]): Promise<void> {
  try {
    if (argv[0] === "--version" || argv[0] === "-v") return print(version);
    const agents = { subCommands: Object.fromEntries(Object.values(groups).flatMap(Object.entries)) };
    const { command, words, context } = await parseInvocation(agents, argv);
    if (context) await command.run?.(context);
    else print(await (command === agents ? overview(groups) : usage(command, words)));
  } catch (error) {
    reportFailure(error);
  }
}

/** A reader that has closed the pipe has seen enough, which is no failure. */
export function reportFailure(error: unknown): void {
  if (codeOf(error) === "EPIPE") return;
  const { text, exitCode = 1 } = explain(error);
  log.error(text);
  process.exitCode = exitCode;
}

import { CliError, codeOf, messageOf, remedyFor, usageError } from "@abreast/checkout";
import { type CommandDef, renderUsage, runCommand, type SubCommandsDef } from "citty";
import { description, version } from "../../../package.json";
import { log, print, usesColour } from "./output.ts";
import { parseInvocation } from "./usage.ts";

/** Runs one command line. Every failure ends here, as a message and an exit code. */
export async function dispatch(subCommands: SubCommandsDef, argv: string[]): Promise<void> {
  try {
    if (argv[0] === "--version" || argv[0] === "-v") return print(version);
    const agents = { meta: { name: "agents", version, description }, subCommands };
    const { command, words, rawArgs, help } = await parseInvocation(agents, argv);
    if (help) return print(await usage(command, words));
    await runCommand(command, { rawArgs });
  } catch (error) {
    report(error);
  }
}

/** A reader that has closed the pipe has seen enough, which is no failure. */
export function report(error: unknown): void {
  if (codeOf(error) === "EPIPE") return;
  const failure = asCliError(error);
  log.error([failure.message, failure.remedy].filter(Boolean).join("\n"));
  process.exitCode = failure.exitCode;
}

async function usage(command: CommandDef, words: string[]): Promise<string> {
  const parent = { meta: { name: words.slice(0, -1).join(" ") } };
  const text = (await renderUsage(command, parent)).replace(/ +$/gm, "").trimEnd();
  return usesColour() ? text : Bun.stripANSI(text);
}

function asCliError(error: unknown): CliError {
  if (error instanceof CliError) return error;
  if (codeOf(error) === "EARG") return usageError(Bun.stripANSI(messageOf(error)), "See --help.");
  return new CliError(messageOf(error), remedyFor(error));
}

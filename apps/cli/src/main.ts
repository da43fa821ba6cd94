import { stripVTControlCharacters } from "node:util";
import { type CommandDef, defineCommand, renderUsage, runCommand } from "citty";
import manifest from "../../../package.json";
import { CliError, codeOf, messageOf, remedyFor, usageError } from "./errors.ts";
import { log, print, usesColour } from "./output.ts";
import { parseInvocation } from "./usage.ts";

const agents = defineCommand({
  meta: { name: "agents", version: manifest.version, description: manifest.description },
  // Loaded one at a time: `status` runs in every turn, and must not pay for `export`.
  subCommands: {
    init: async () => (await import("./commands/init.ts")).default,
    deinit: async () => (await import("./commands/deinit.ts")).default,
    doctor: async () => (await import("./commands/doctor.ts")).default,
    status: async () => (await import("./commands/status.ts")).default,
    list: async () => (await import("./commands/list.ts")).default,
    who: async () => (await import("./commands/who.ts")).default,
    "set-task": async () => (await import("./commands/set-task.ts")).default,
    lifecycle: async () => (await import("./commands/lifecycle.ts")).default,
    name: async () => (await import("./commands/name.ts")).default,
    claim: async () => (await import("./commands/claim.ts")).default,
    release: async () => (await import("./commands/release.ts")).default,
    send: async () => (await import("./commands/send.ts")).default,
    wait: async () => (await import("./commands/wait.ts")).default,
    restore: async () => (await import("./commands/restore.ts")).default,
    log: async () => (await import("./commands/log.ts")).default,
    ledger: async () => (await import("./commands/ledger.ts")).default,
    reconcile: async () => (await import("./commands/reconcile.ts")).default,
    watch: async () => (await import("./commands/watch.ts")).default,
    report: async () => (await import("./commands/report.ts")).default,
    export: async () => (await import("./commands/export.ts")).default,
    demo: async () => (await import("./commands/demo.ts")).default,
  },
});

/** Runs one command line. Every failure ends here, as a message and an exit code. */
export async function main(argv: string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") report(error);
    process.exit();
  });
  try {
    if (argv[0] === "--version" || argv[0] === "-v") return print(manifest.version);
    const { command, words, rawArgs, help } = await parseInvocation(agents, argv);
    if (help) return print(await usage(command, words));
    await runCommand(command, { rawArgs });
  } catch (error) {
    report(error);
  }
}

async function usage(command: CommandDef, words: string[]): Promise<string> {
  const parent = { meta: { name: words.slice(0, -1).join(" ") } };
  const text = (await renderUsage(command, parent)).replace(/ +$/gm, "").trimEnd();
  return usesColour() ? text : stripVTControlCharacters(text);
}

function report(error: unknown): void {
  const failure = asCliError(error);
  log.error([failure.message, failure.remedy].filter(Boolean).join("\n"));
  process.exitCode = failure.exitCode;
}

function asCliError(error: unknown): CliError {
  if (error instanceof CliError) return error;
  if (codeOf(error) === "EARG") return usageError(stripVTControlCharacters(messageOf(error)), "See --help.");
  return new CliError(messageOf(error), remedyFor(error));
}

import { parseArgs } from "node:util";
import type { ArgsDef, CommandDef, Resolvable } from "citty";
import { usageError } from "./errors.ts";

interface Invocation {
  command: CommandDef;
  /** The command's full name, such as `agents ledger verify`. */
  words: string[];
  rawArgs: string[];
  help: boolean;
}

/** Finds the command and checks its flags. citty alone would let a mistyped flag pass in silence. */
export async function parseInvocation(root: CommandDef, argv: string[]): Promise<Invocation> {
  const words = ["agents"];
  const rawArgs = [...argv];
  let help = rawArgs.length === 0;
  if (rawArgs[0] === "help") help = Boolean(rawArgs.shift());

  let command = root;
  while (command.subCommands) {
    const subCommands = await resolve(command.subCommands);
    const names = Object.keys(subCommands);
    const at = rawArgs.findIndex((arg, i) => !arg.startsWith("-") && rawArgs[i - 1] !== "--session");
    const [name] = at < 0 ? [] : rawArgs.splice(at, 1);
    if (name === undefined) {
      if (help || rawArgs.some(isHelp)) return { command, words, rawArgs, help: true };
      throw usageError(`${words.join(" ")} needs a command: ${names.join(", ")}.`);
    }
    const subCommand = names.includes(name) ? subCommands[name] : undefined;
    if (!subCommand) throw usageError(`Unknown command "${name}".`, suggestion(name, names, words));
    command = await resolve(subCommand);
    words.push(name);
  }

  help ||= rawArgs.slice(0, rawArgs.includes("--") ? rawArgs.indexOf("--") : undefined).some(isHelp);
  if (!help) checkArgs(await resolve(command.args ?? {}), rawArgs, words);
  return { command, words, rawArgs, help };
}

function checkArgs(defined: ArgsDef, args: string[], words: string[]): void {
  const flags = Object.entries(defined).filter(([, { type }]) => type !== "positional");
  const takesOperands = flags.length < Object.keys(defined).length;
  const options = Object.fromEntries(
    flags.map(([name, { type }]) => [name, { type: type === "boolean" ? type : ("string" as const) }]),
  );
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional" && !takesOperands) {
      throw usageError(`Unexpected argument "${token.value}".`, `See ${words.join(" ")} --help.`);
    }
    if (token.kind !== "option") continue;
    const known = flags.map(([name]) => `--${name}`);
    if (!known.includes(token.rawName)) {
      throw usageError(`Unknown flag "${args[token.index]}".`, suggestion(token.rawName, known, words));
    }
    const lacksValue = token.value === undefined || (!token.inlineValue && known.includes(token.value));
    if (options[token.name]?.type === "string" && lacksValue) throw usageError(`${token.rawName} needs a value.`);
  }
}

function suggestion(typed: string, known: string[], words: string[]): string {
  const letters = (word: string): string[] => [...new Set(word.replace(/^-+/, ""))];
  const unlikeness = (word: string): number => new Set(letters(word)).symmetricDifference(new Set(letters(typed))).size;
  const [closest] = known.filter((word) => unlikeness(word) <= 1).sort((a, b) => unlikeness(a) - unlikeness(b));
  return `${closest ? `Did you mean ${closest}? ` : ""}See ${words.join(" ")} --help.`;
}

function isHelp(arg: string): boolean {
  return arg === "--help" || arg === "-h";
}

async function resolve<T extends object>(value: Resolvable<T>): Promise<T> {
  return typeof value === "function" ? value() : value;
}

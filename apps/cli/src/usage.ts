import { usageError } from "@abreast/checkout";
import type { ArgsDef, CommandDef, Resolvable } from "citty";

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
  return { command, words, help, rawArgs: help ? [] : checkedArgs(await resolve(command.args ?? {}), rawArgs, words) };
}

/** The arguments in a form that citty cannot misread: each flag joined to its value, then `--`, then the operands. */
function checkedArgs(defined: ArgsDef, args: string[], words: string[]): string[] {
  const known = Object.keys(defined).flatMap((name) => (defined[name]?.type === "positional" ? [] : `--${name}`));
  const [flags, operands]: [string[], string[]] = [[], []];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [flag = ""] = arg.split("=");
    if (arg === "--") operands.push(...rest.splice(0));
    // A task or a message may begin with a dash, but no flag has a space in its name.
    else if (!/^-\S+$/.test(flag)) operands.push(arg);
    else if (!known.includes(flag)) throw usageError(`Unknown flag "${flag}".`, suggestion(flag, known, words));
    else if (flag !== arg || defined[flag.slice(2)]?.type === "boolean") flags.push(arg);
    else if (rest[0] === undefined || known.includes(rest[0])) throw usageError(`${flag} needs a value.`);
    else flags.push(`${flag}=${rest.shift()}`);
  }
  if (operands.length > 0 && known.length === Object.keys(defined).length) {
    throw usageError(`Unexpected argument "${operands[0]}".`, `See ${words.join(" ")} --help.`);
  }
  return [...flags, "--", ...operands];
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

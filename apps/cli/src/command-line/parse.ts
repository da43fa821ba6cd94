import { quoted, usageError } from "@abreast/render";
import type { ArgsDef, CommandContext, CommandDef, ParsedArgs, Resolvable } from "citty";

// citty declares the commands and renders their help. Its own parser is not used: it lets a mistyped flag pass in
// silence, keeps only the last of a repeated flag, and forgets where `--` stood.

/** What a command's `args` cannot say. */
export interface CommandLine {
  /** The operands before `--`. */
  before: string[];
  /** Everything after the first `--`, untouched. */
  after: string[];
  /** Every value of a flag, by its long name, in order. `args` has the last one. */
  values(flag: string): string[];
}

export function commandLineOf({ data }: Pick<CommandContext, "data">): CommandLine {
  return data;
}

interface Invocation {
  command: CommandDef;
  /** The command's full name, such as `agents ledger verify`. */
  words: string[];
  /** Left out when help was asked for. */
  context?: CommandContext;
}

/** Finds the command and parses its arguments. */
export async function parseInvocation(root: CommandDef, argv: string[]): Promise<Invocation> {
  const words = ["agents"];
  const rest = [...argv];
  let help = rest.length === 0;
  if (rest[0] === "help") help = Boolean(rest.shift());

  let command = root;
  while (command.subCommands) {
    const subCommands = await resolve(command.subCommands);
    const names = Object.keys(subCommands);
    const at = rest.findIndex((arg, i) => !arg.startsWith("-") && rest[i - 1] !== "--session");
    const [name] = at < 0 ? [] : rest.splice(at, 1);
    if (name === undefined) {
      // `agents branch` lists, and also has commands of its own.
      if (command.run) break;
      if (help || rest.some(isHelp)) return { command, words };
      throw usageError(`${words.join(" ")} needs a command: ${names.join(", ")}.`);
    }
    const subCommand = names.includes(name) ? subCommands[name] : undefined;
    if (!subCommand) throw usageError(`Unknown command ${quoted(name)}.`, suggestion(name, names, words));
    command = await resolve(subCommand);
    words.push(name);
  }

  const defined = await resolve(command.args ?? {});
  // As in git, `-m --help` is a message.
  const isValue = (at: number): boolean => flagNames(defined).get(rest[at - 1] ?? "") === "message";
  const flags = rest.slice(0, rest.includes("--") ? rest.indexOf("--") : undefined);
  if (help || flags.some((arg, at) => isHelp(arg) && !isValue(at))) return { command, words };
  const line = split(defined, rest, words);
  return { command, words, context: { cmd: command, rawArgs: rest, args: argsOf(defined, line, words), data: line } };
}

function split(defined: ArgsDef, argv: string[], words: string[]): CommandLine {
  const names = flagNames(defined);
  const given: { name: string; value: string }[] = [];
  const before: string[] = [];
  const rest = [...argv];
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    const { flag, attached } = flagIn(arg, names);
    const name = names.get(flag);
    if (name === undefined) {
      // A task or a message may begin with a dash, but no flag has a space in its name.
      if (/^-\S+$/.test(flag))
        throw usageError(`Unknown flag ${quoted(flag)}.`, suggestion(flag, [...names.keys()], words));
      before.push(arg);
      continue;
    }
    const isSwitch = defined[name]?.type === "boolean";
    // Short switches can be joined, as in `-sm TEXT`.
    if (isSwitch && attached !== undefined && !flag.startsWith("--")) {
      if (!names.has(`-${attached[0]}`)) throw usageError(`${flag} takes no value.`);
      rest.unshift(flag, `-${attached}`);
      continue;
    }
    const nextIsValue = rest[0] !== "--" && !names.has(rest[0] ?? "");
    const value = attached ?? (isSwitch ? "true" : nextIsValue ? rest.shift() : undefined);
    if (value === undefined) throw usageError(`${flag} needs a value.`);
    given.push({ name, value });
  }
  return { before, after: rest, values: (flag) => given.filter(({ name }) => name === flag).map(({ value }) => value) };
}

/** Each flag's long name, by every way to spell it. */
function flagNames(defined: ArgsDef): Map<string, string> {
  const names = new Map<string, string>();
  for (const [name, definition] of Object.entries(defined)) {
    if (definition.type === "positional") continue;
    names.set(`--${name}`, name);
    for (const letter of "alias" in definition ? [definition.alias ?? []].flat() : []) names.set(`-${letter}`, name);
  }
  return names;
}

/** Takes apart `--message=TEXT` and `-mTEXT`. */
function flagIn(arg: string, names: Map<string, string>): { flag: string; attached?: string } {
  if (names.has(arg.slice(0, 2))) return { flag: arg.slice(0, 2), attached: arg.slice(2) || undefined };
  const equals = arg.indexOf("=");
  return equals < 0 ? { flag: arg } : { flag: arg.slice(0, equals), attached: arg.slice(equals + 1) };
}

function argsOf(defined: ArgsDef, line: CommandLine, words: string[]): ParsedArgs {
  const seeHelp = `See ${words.join(" ")} --help.`;
  const operands = [...line.before, ...line.after];
  const args: Record<string, string | boolean | string[] | undefined> = { _: operands };
  let positionals = 0;
  for (const [name, { type, required, default: fallback }] of Object.entries(defined)) {
    const isPositional = type === "positional";
    const text = isPositional ? operands[positionals++] : line.values(name).at(-1);
    args[name] = text === undefined ? fallback : type === "boolean" ? text !== "false" : text;
    if (args[name] === undefined && (required ?? isPositional)) {
      throw usageError(`Missing required argument: ${isPositional ? name.toUpperCase() : `--${name}`}.`, seeHelp);
    }
  }
  if (positionals === 0 && operands[0] !== undefined) {
    throw usageError(`Unexpected argument ${quoted(operands[0])}.`, seeHelp);
  }
  return args as ParsedArgs;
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

export async function resolve<T extends object>(value: Resolvable<T>): Promise<T> {
  return typeof value === "function" ? value() : value;
}

import { FAILURE, lines, type Outcome, type ProgramCall, SILENT, SUCCESS, type Table, UNSEEN } from "../call.ts";
import { pickedFrom } from "../candidates.ts";
import { Options } from "../options.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";

export const VARIABLE_BUILTINS: Table = {
  "export declare typeset local readonly": declare,
  read,
  set,
  unset: ({ args, scope }) => {
    const options = new Options(args, "+");
    for (const name of options.operands) {
      if (options.has("f")) scope.functions.delete(name);
      else scope.variables.set(name, []);
    }
    return SUCCESS;
  },
  let: ({ args, scope }) => {
    for (const [name] of args.join(" ").matchAll(/[a-z_]\w*/gi)) scope.variables.set(name, [UNKNOWN]);
    return SILENT;
  },
  shift: ({ args, scope }) => {
    const [name = UNKNOWN, ...rest] = scope.parameters;
    scope.parameters = [name, ...rest.slice(Number(args[0] ?? 1))];
    return SILENT;
  },
  setopt: ({ args, scope }) => {
    for (const name of args) scope.options.add(name.toLowerCase().replaceAll("_", "").replace("globdots", "dotglob"));
    return SILENT;
  },
  shopt: ({ args, scope }) => {
    const options = new Options(args, "+");
    for (const name of options.operands) {
      if (options.has("s")) scope.options.add(name);
      if (options.has("u")) scope.options.delete(name);
    }
    return SILENT;
  },
  "mapfile readarray": ({ args, scope, stdin }) => {
    const options = new Options(args, "+ t d=");
    const delimiter = delimiterOf(options);
    const elements = lines(stdin.drain(), delimiter).map((line) =>
      options.has("t") || delimiter === "\0" ? line : line + delimiter,
    );
    scope.variables.set(options.operands[0] ?? "MAPFILE", options.understood ? elements : [UNKNOWN]);
    return SUCCESS;
  },
};

function declare({ program, args, scope }: ProgramCall): Outcome {
  const options = new Options(args, "+");
  if (options.operands.length === 0 || options.has("p")) return UNSEEN;
  for (const operand of options.operands) {
    const [, name, value] = /^(\w+)(?:=(.*))?$/s.exec(operand) ?? [];
    if (name === undefined) continue;
    // What was written as an assignment has been assigned already, arrays too.
    if (value !== undefined && value !== (scope.text(name) ?? "")) scope.variables.set(name, [value]);
    if (program === "export" || options.has("x")) scope.exported.add(name);
    if (options.has("i", "l", "u") || (options.has("n") && program !== "export")) scope.variables.set(name, [UNKNOWN]);
  }
  return SUCCESS;
}

function set({ args, scope }: ProgramCall): Outcome {
  const turn = (name: string, flag: string): unknown =>
    flag.startsWith("-") ? scope.options.add(name) : scope.options.delete(name);
  const rest = [...args];
  while (/^[+-]\w+$/.test(rest[0] ?? "")) {
    const flag = rest.shift() ?? "";
    if (flag.includes("e")) turn("errexit", flag);
    if (flag.includes("f")) turn("noglob", flag);
    if (flag.endsWith("o")) turn(rest.shift() ?? "", flag);
  }
  if (rest.length > 0) scope.parameters = [scope.parameters[0] ?? UNKNOWN, ...rest.slice(rest[0] === "--" ? 1 : 0)];
  return args.length > 0 ? SUCCESS : UNSEEN;
}

function read(call: ProgramCall): Outcome {
  const { args, scope, stdin } = call;
  const options = new Options(args, "+ a= d= n= N= p= t= u=");
  const array = options.value("a");
  const names = array === undefined ? options.operands : [array];
  const { text, complete } = options.has("n", "N", "u")
    ? { text: UNKNOWN, complete: false }
    : stdin.take(delimiterOf(options));
  if (!isKnown(text)) {
    const value = pickedFrom(call, stdin.text, () => UNKNOWN)();
    for (const name of names.length > 0 ? names : ["REPLY"]) scope.variables.set(name, [value]);
    return SILENT;
  }

  const line = options.has("r") ? text : text.replace(/\\(.)/gs, "$1");
  const separators = scope.variables.get("IFS")?.[0] ?? " \t\n";
  const fields = splitFields(line, separators, array === undefined ? names.length : Infinity);
  if (array !== undefined) scope.variables.set(array, fields);
  else if (names.length === 0) scope.variables.set("REPLY", [line]);
  else for (const [at, name] of names.entries()) scope.variables.set(name, [fields[at] ?? ""]);
  return complete ? SUCCESS : FAILURE;
}

/** The last of `count` fields takes the rest of the line. */
function splitFields(line: string, separators: string, count: number): string[] {
  const isBlank = (at: number): boolean => /\s/.test(line.charAt(at)) && separators.includes(line.charAt(at));
  const fields: string[] = [];
  let end = line.length;
  while (end > 0 && isBlank(end - 1)) end--;
  for (let at = 0; at < end; at++) {
    while (isBlank(at)) at++;
    const start = at;
    while (at < end && (fields.length === count - 1 || !separators.includes(line.charAt(at)))) at++;
    fields.push(line.slice(start, at));
  }
  return fields;
}

function delimiterOf(options: Options): string {
  return (options.value("d") ?? "\n").charAt(0) || "\0";
}

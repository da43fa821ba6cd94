import { resolve } from "node:path";
import {
  FAILURE,
  type Outcome,
  type Program,
  type ProgramCall,
  runTail,
  SILENT,
  SUCCESS,
  type Table,
  UNSEEN,
} from "../call.ts";
import { kindAt } from "../files.ts";
import { Options } from "../options.ts";
import type { Scope } from "../shell/scope.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";

export const BUILTINS: Table = {
  "true :": () => SUCCESS,
  false: () => FAILURE,
  "exit logout": leave("exit"),
  return: leave("return"),
  break: leave("break"),
  continue: leave("continue"),
  cd: (call) => {
    const options = new Options(call.args, "+");
    const [word = call.scope.text("HOME") ?? UNKNOWN] = options.operands;
    if (options.operands.length > 1 && options.operands.every(isKnown)) return FAILURE;
    return changeDirectory(call, word === "-" ? (call.scope.text("OLDPWD") ?? UNKNOWN) : word, options.has("P"));
  },
  pushd: (call) => {
    const { cwd, directoryStack } = call.scope;
    const [word = directoryStack.at(-1) ?? UNKNOWN] = call.args;
    const { ok } = changeDirectory(call, /^[+-]/.test(word) ? UNKNOWN : word);
    if (ok !== false) call.scope.directoryStack = [...directoryStack.slice(0, call.args.length ? undefined : -1), cwd];
    return { ...UNSEEN, ok };
  },
  popd: (call) => {
    const { directoryStack } = call.scope;
    const previous = directoryStack.at(-1);
    if (previous === undefined) return FAILURE;
    call.scope.directoryStack = directoryStack.slice(0, -1);
    return { ...UNSEEN, ok: changeDirectory(call, call.args.length ? UNKNOWN : previous).ok };
  },
  eval: (call) => call.interpret(call.args.join(" ")),
  // The handler runs later, if at all, and is followed as if it ran now.
  trap: (call) => {
    const [code, signal] = new Options(call.args, "+").operands;
    if (code !== undefined && code !== "-" && signal !== undefined) call.interpret(code, { scope: call.scope.fork() });
    return SUCCESS;
  },
  "command builtin noglob": (call) => {
    const options = new Options(call.args, "+");
    return options.has("v", "V") ? UNSEEN : runTail(call, options.operands, call.scope);
  },
  exec: (call) => {
    const { operands } = new Options(call.args, "+ a=");
    const outcome = runTail(call, operands);
    if (operands.length > 0) call.scope.leaving = "exit";
    return outcome;
  },
};

function leave(construct: Scope["leaving"]): Program {
  return ({ scope }) => {
    scope.leaving = construct;
    return SILENT;
  };
}

function changeDirectory(call: ProgramCall, word: string, physically = false): Outcome {
  const { scope, simulation } = call;
  const known = isKnown(word) && (word.startsWith("/") || isKnown(scope.cwd));
  let directory = known ? resolve(scope.cwd, word) : UNKNOWN;
  const kind = simulation.textOnly ? undefined : kindAt(call, directory, true);
  if (kind === "file" || (kind === "missing" && simulation.diskIsKnown)) return FAILURE;
  if (physically && !simulation.textOnly) directory = simulation.disk.resolve(scope.cwd, word, true) ?? UNKNOWN;
  scope.variables.set("OLDPWD", [scope.cwd]);
  scope.variables.delete("PWD");
  scope.cwd = directory;
  return kind === "directory" ? SUCCESS : SILENT;
}

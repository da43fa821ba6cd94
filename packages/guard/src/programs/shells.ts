import { type Outcome, opaque, type ProgramCall, SILENT, type Table } from "../call.ts";
import { read } from "../files.ts";
import { Input } from "../shell/input.ts";

export const SHELLS: Table = {
  "sh bash zsh dash ksh ash": shell,
  "source .": (call) => {
    const [script = ""] = call.args;
    return isPiped(script) ? call.interpret(read(call, script)) : opaque(call);
  },
};

/** Code that is part of the command line. A script on disk is not looked into. */
function isPiped(script: string): boolean {
  return /^\/dev\/(stdin|fd\/\d+)$/.test(script);
}

function shell(call: ProgramCall): Outcome {
  const operands = [...call.args];
  const settings: string[] = [];
  let flags = "";
  while (/^[+-]/.test(operands[0] ?? "")) {
    const arg = operands.shift() ?? "";
    if (arg === "--" || arg === "-") break;
    if (/^-\w/.test(arg)) flags += arg;
    if (/^-\w*[oO]$/.test(arg)) settings.push(operands.shift() ?? "");
    else if (/^(\+\w*[oO]|--rcfile|--init-file)$/.test(arg)) operands.shift();
  }
  if (flags.includes("n")) return SILENT;
  const fromInput = !flags.includes("c") && (flags.includes("s") || operands.length === 0);
  const [first = "", ...rest] = operands;
  const parameters = fromInput ? [call.program, ...operands] : flags.includes("c") ? rest : operands;
  const scope = call.scope.spawn(parameters.length > 0 ? parameters : [call.program]);
  for (const setting of settings) scope.options.add(setting);
  if (flags.includes("e")) scope.options.add("errexit");
  if (call.program.endsWith("zsh")) scope.options.add("zsh");
  if (fromInput) return call.interpret(call.stdin.drain(), { scope, stdin: new Input(() => "") });
  if (!flags.includes("c")) return isPiped(first) ? call.interpret(read(call, first), { scope }) : opaque(call);
  return call.interpret(first, { scope });
}

import { type Outcome, type Program, type ProgramCall, runTail, type Table, UNSEEN } from "../call.ts";
import { write } from "../files.ts";
import { Options } from "../options.ts";
import { quote } from "../quote.ts";

/** Programs that run the command that follows their own options. */
export const WRAPPERS: Table = {
  env,
  "timeout gtimeout": wrapper("k|kill-after= s|signal=", 1),
  "sudo doas": wrapper("u|user= g|group= C= h= p= r= t= T= U= D|chdir= l|list|v|validate|e|edit|idle"),
  nice: wrapper("n|adjustment="),
  ionice: wrapper("c|class= n|classdata="),
  stdbuf: wrapper("i|input= o|output= e|error="),
  "taskset chrt repeat": wrapper("", 1),
  "nohup setsid chronic unbuffer busybox shx cross-env corepack": wrapper(""),
  caffeinate: wrapper("t= w="),
  time: (call) => {
    const options = new Options(call.args, "+ f|format= o|output=");
    for (const file of options.values("output")) write(call, file);
    return runTail(call, options.operands);
  },
  flock: (call) => {
    const [, ...words] = new Options(call.args, "+ w|wait|timeout= E|conflict-exit-code=").operands;
    return /^(-c|--command)$/.test(words[0] ?? "") ? call.run(["sh", "-c", ...words.slice(1)]) : runTail(call, words);
  },
  watch: (call) => {
    const options = new Options(call.args, "+ n|interval= x|exec");
    return options.has("exec") ? runTail(call, options.operands) : call.run(["sh", "-c", options.operands.join(" ")]);
  },
};

/** `leading` operands, such as a duration, come before the command. With the option `idle` it runs none. */
function wrapper(spec: string, leading = 0): Program {
  return (call) => {
    const options = new Options(call.args, `+ ${spec}`);
    return options.has("idle") ? UNSEEN : runWithin(call, options, options.operands.slice(leading));
  };
}

function env(call: ProgramCall): Outcome {
  const options = new Options(call.args, "+ i|ignore-environment u|unset= C|chdir= S|split-string=");
  const split = options.value("split-string");
  if (split === undefined) return runWithin(call, options, options.operands.slice(options.operands[0] === "-" ? 1 : 0));
  const words = ["env", ...options.without("split-string")].map(quote);
  return call.interpret([...words, split, ...options.operands.map(quote)].join(" "), { scope: call.scope.fork() });
}

/** Runs the words, after any `NAME=value` among them, with the environment and directory that the options give. */
function runWithin(call: ProgramCall, options: Options, words: string[]): Outcome {
  const scope = call.scope.fork();
  if (options.has("ignore-environment")) scope.clearEnvironment();
  for (const name of options.values("unset")) scope.variables.set(name, []);
  for (const directory of options.values("chdir")) {
    if (call.run(["cd", "-P", "--", directory], { scope }).ok === false) return UNSEEN;
  }
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  if (start < 0) return UNSEEN;
  for (const word of words.slice(0, start)) {
    const at = word.indexOf("=");
    scope.export(word.slice(0, at), word.slice(at + 1));
  }
  return runTail(call, words.slice(start), scope);
}
